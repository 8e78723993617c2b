from pathlib import Path

from flawline.cli.terminal import say
from flawline.core.errors import InputError
from flawline.registry import INSPECTIONS


def report(results: Path, /, *, pdf: bool = False) -> None:
    """Write a run's report again, from its stored records and pictures.

    Args:
        results: The output folder of a run.
        pdf: Also write an archive copy to sign, as report.pdf.
    """
    from flawline.outputs.folder import lock_folder, read_records, run_of, standing_records
    from flawline.report.pages import Entry, write_front_page, write_part_page

    if not (count := sum(1 for _ in read_records(results, INSPECTIONS))):
        raise InputError(f"{results} holds no records.")
    lock, entries = lock_folder(results), []
    try:
        for record in standing_records(results, INSPECTIONS):
            page = results / record.files.get("report", "")
            if page.name != "report.html" or not page.resolve().is_relative_to(results.resolve()):
                raise InputError(f"The record of {record.part} names a report outside {results}.")
            page.parent.mkdir(parents=True, exist_ok=True)
            write_part_page(INSPECTIONS[record.inspection], record, results, page)
            entries.append(Entry.of(record))
        left = max(run_of(results).parts - count, 0)
        write_front_page(entries, len(entries) + left, results, INSPECTIONS)
        say(f"Report: {results / 'report.html'}")
        if pdf:
            from flawline.report.archive import write_archive

            for path in write_archive(standing_records(results, INSPECTIONS), results):
                say(f"Archive copy: {path}")
    finally:
        lock.release()
