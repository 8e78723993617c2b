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
    from flawline.outputs.folder import expected_parts, lock_folder, read_records
    from flawline.report.pages import Entry, write_front_page, write_part_page

    if next(read_records(results, INSPECTIONS), None) is None:
        raise InputError(f"{results} holds no records.")
    lock, entries = lock_folder(results), {}
    try:
        for count, record in enumerate(read_records(results, INSPECTIONS), 1):
            page = results / record.files.get("report", "")
            if page.name != "report.html" or not page.resolve().is_relative_to(results.resolve()):
                raise InputError(f"The record of {record.part} names a report outside {results}.")
            page.parent.mkdir(parents=True, exist_ok=True)
            write_part_page(INSPECTIONS[record.inspection], record, results, page)
            entries[record.location or count] = Entry.of(record)  # after --resume, the later one stands
        left = max(expected_parts(results) - count, 0)
        write_front_page(list(entries.values()), len(entries) + left, results, INSPECTIONS)
        say(f"Report: {results / 'report.html'}")
        if pdf:
            from flawline.report.archive import write_archive

            for path in write_archive(read_records(results, INSPECTIONS), results):
                say(f"Archive copy: {path}")
    finally:
        lock.release()
