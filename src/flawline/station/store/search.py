"""Which parts to list or to count, as SQL whose time does not grow with the store."""

from datetime import date, timedelta

from pydantic import BaseModel, Field

from flawline.core.verdict import Verdict

LONGEST = 3  # characters of a snippet


def _snippets(text: str, length: int) -> set[str]:
    """In hexadecimal, so that each is one word to the index, whatever it holds."""
    return {text[start : start + length].encode(errors="replace").hex() for start in range(len(text) - length + 1)}


def snippets_of(text: str) -> str:
    """What is indexed of a part's names. SQLite's own trigrams cannot find one or two characters."""
    return " ".join(set().union(*(_snippets(text, length + 1) for length in range(LONGEST))))


class Search(BaseModel, str_strip_whitespace=True):
    text: str = Field("", max_length=200, description="In the part's name, serial number or lot.")
    serial: str | None = Field(None, max_length=200, description="The whole serial number.")
    lot: str | None = Field(None, max_length=200, description="The whole lot.")
    verdict: Verdict | None = None
    since: date | None = None
    until: date | None = Field(None, lt=date.max)
    waiting: bool = Field(False, description="Only reviews that have no decision yet.")
    before_id: int | None = Field(None, ge=0, lt=2**63, description="For the next page.")
    limit: int = Field(50, ge=1, le=1000)

    def _days(self) -> tuple[str, str]:
        return (self.since or date.min).isoformat(), (self.until + timedelta(1) if self.until else date.max).isoformat()

    def is_by_days(self) -> bool:
        """Whether the totals of each day answer it."""
        return not (self.text or self.serial or self.lot or self.waiting or self.before_id)

    def of_days(self) -> tuple[str, list[object]]:
        verdict = self.verdict and self.verdict.value
        return "FROM days WHERE day >= ? AND day < ? AND coalesce(? = verdict, 1)", [*self._days(), verdict]

    def of_parts(self) -> tuple[str, list[object], str]:
        """FROM and WHERE, their values, and the column of ids that the leading table is in the order of."""
        text, tables, key = self.text.casefold(), "parts", "parts.id"
        is_narrow = bool(self.serial or self.lot)
        tests: dict[str, object] = {
            "instr(folded, ?)": text,
            "serial = ?": self.serial,
            f"{'+' * bool(self.serial)}lot = ?": self.lot,  # a plus keeps SQLite from the wider index
            f"{'+' * is_narrow}verdict = ?": self.verdict and self.verdict.value,
        }
        if self.waiting:
            tables, key = "waiting CROSS JOIN parts USING (id)", "waiting.id"
        elif text and not is_narrow:
            tables, key = "snippets CROSS JOIN parts ON parts.id = snippets.rowid", "snippets.rowid"
            tests["snippets MATCH ?"] = " ".join(_snippets(text, min(len(text), LONGEST)))
        if self.since or self.until:  # the clock may have been set back, so the ids only narrow it down
            tests |= {
                "at >= ?": self._days()[0],
                "at < ?": self._days()[1],
                f"{key} >= (SELECT min(first_id) FROM days WHERE day >= ?)": self._days()[0],
                f"{key} <= (SELECT max(last_id) FROM days WHERE day < ?)": self._days()[1],
            }
        used = {test: value for test, value in (tests | {f"{key} < ?": self.before_id}).items() if value}
        return f"FROM {tables} WHERE {' AND '.join(['1', *used])}", list(used.values()), key
