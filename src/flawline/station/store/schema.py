"""The database's tables. Step n takes the schema from version n to n + 1, and a released step is never changed."""

MIGRATIONS = [
    """
    CREATE TABLE parts (
        id INTEGER PRIMARY KEY AUTOINCREMENT, at TEXT NOT NULL, inspection TEXT NOT NULL, part TEXT NOT NULL,
        serial TEXT, lot TEXT, recipe_name TEXT NOT NULL, verdict TEXT NOT NULL, reason TEXT NOT NULL,
        defects TEXT NOT NULL, measures TEXT NOT NULL, rerun_of INTEGER REFERENCES parts, folded TEXT NOT NULL
    );
    CREATE INDEX parts_by_verdict ON parts (verdict, id);
    CREATE TABLE records (
        id INTEGER PRIMARY KEY REFERENCES parts, record TEXT NOT NULL, inputs TEXT NOT NULL, recipe TEXT
    );
    CREATE TABLE decisions (
        id INTEGER NOT NULL REFERENCES parts, at TEXT NOT NULL, verdict TEXT NOT NULL, operator TEXT NOT NULL,
        reason TEXT NOT NULL
    );
    CREATE INDEX decisions_by_part ON decisions (id);
    CREATE TABLE watched (signature TEXT PRIMARY KEY, tries INTEGER NOT NULL, id INTEGER REFERENCES parts);
    CREATE TABLE published (topic TEXT PRIMARY KEY, id INTEGER NOT NULL);
    """,
    # Schema 1 kept these two facts only as a sentence among a record's reasons.
    """
    ALTER TABLE records ADD COLUMN maybe_incomplete INTEGER NOT NULL DEFAULT 0;
    UPDATE records SET maybe_incomplete = 1
    WHERE json_extract(record, '$.reasons[0]') LIKE 'Nothing shows that all its files were there.%';
    ALTER TABLE records ADD COLUMN views INTEGER NOT NULL DEFAULT 0;
    UPDATE records SET views = CAST(substr(record, instr(record, ' views, and should have ') + 24, 9) AS INTEGER)
    WHERE json_extract(record, '$.reasons[0]') LIKE 'It has % views, and should have %'
    """,
    # Triggers, users and retention; and what keeps a search as quick among a million parts as among a thousand.
    """
    CREATE TABLE triggers (
        id INTEGER PRIMARY KEY AUTOINCREMENT, at TEXT NOT NULL, number INTEGER NOT NULL, serial TEXT, lot TEXT,
        recipe_name TEXT NOT NULL, passed INTEGER, verdict TEXT, error TEXT, acknowledged_at TEXT
    );
    CREATE INDEX triggers_by_serial ON triggers (serial, id);
    CREATE TABLE registers (address INTEGER PRIMARY KEY, value INTEGER NOT NULL);
    CREATE TABLE requests (key TEXT PRIMARY KEY, request_sha256 TEXT NOT NULL, id INTEGER NOT NULL REFERENCES parts);
    CREATE TABLE inputs (sha256 TEXT PRIMARY KEY, identity TEXT NOT NULL, id INTEGER NOT NULL REFERENCES parts);
    CREATE TABLE taken (
        source TEXT PRIMARY KEY, stamps TEXT NOT NULL, hashes TEXT NOT NULL, was_whole INTEGER NOT NULL
    );
    CREATE TABLE users (name TEXT PRIMARY KEY, role TEXT NOT NULL, salt BLOB NOT NULL, scrypt BLOB NOT NULL);
    CREATE TABLE sessions (sha256 TEXT PRIMARY KEY, name TEXT NOT NULL, until_s REAL NOT NULL);
    CREATE TABLE recipe_changes (
        at TEXT NOT NULL, name TEXT NOT NULL, user TEXT, change TEXT NOT NULL, frozen TEXT NOT NULL
    );
    CREATE TABLE folders (id INTEGER PRIMARY KEY REFERENCES parts, bytes INTEGER NOT NULL, dropped_at TEXT);
    CREATE INDEX folders_kept ON folders (id, bytes) WHERE dropped_at IS NULL;
    ALTER TABLE records ADD COLUMN trigger_id INTEGER REFERENCES triggers;
    INSERT OR IGNORE INTO inputs
    SELECT json_extract(record, '$.input_sha256'), 'serial number ' || serial, id FROM parts JOIN records USING (id)
    WHERE verdict != 'error' AND rerun_of IS NULL ORDER BY id;

    CREATE INDEX parts_by_serial ON parts (serial, id);
    CREATE INDEX parts_by_lot ON parts (lot, id);
    CREATE VIRTUAL TABLE snippets USING fts5(text, content = '', detail = none, columnsize = 0);
    INSERT INTO snippets (rowid, text) SELECT id, snippets_of(folded) FROM parts;
    CREATE TABLE waiting (id INTEGER PRIMARY KEY REFERENCES parts);
    INSERT INTO waiting SELECT id FROM parts
    WHERE verdict = 'review' AND rerun_of IS NULL AND id NOT IN (SELECT id FROM decisions);
    CREATE TABLE days (
        day TEXT NOT NULL, verdict TEXT NOT NULL, defects TEXT NOT NULL, parts INTEGER NOT NULL,
        first_id INTEGER NOT NULL, last_id INTEGER NOT NULL, PRIMARY KEY (day, verdict, defects)
    ) WITHOUT ROWID;
    INSERT INTO days SELECT substr(at, 1, 10), verdict, defects, sum(rerun_of IS NULL), min(id), max(id)
    FROM parts GROUP BY 1, 2, 3;
    CREATE TRIGGER part_added AFTER INSERT ON parts BEGIN
        INSERT INTO waiting SELECT new.id WHERE new.verdict = 'review' AND new.rerun_of IS NULL;
        INSERT INTO days VALUES (substr(new.at, 1, 10), new.verdict, new.defects, new.rerun_of IS NULL, new.id, new.id)
        ON CONFLICT DO UPDATE SET parts = parts + excluded.parts, last_id = new.id;
    END;
    CREATE TRIGGER part_decided AFTER INSERT ON decisions BEGIN DELETE FROM waiting WHERE id = new.id; END
    """,
    # A part has one history, under its first record, however often it is run again.
    """
    CREATE INDEX parts_by_first_run ON parts (rerun_of) WHERE rerun_of IS NOT NULL;
    ALTER TABLE decisions ADD COLUMN note TEXT NOT NULL DEFAULT '';
    ALTER TABLE decisions ADD COLUMN run_id INTEGER REFERENCES parts;
    UPDATE decisions SET run_id = id, id = (SELECT coalesce(rerun_of, id) FROM parts WHERE parts.id = decisions.id);
    DELETE FROM waiting WHERE id IN (SELECT id FROM decisions)
    """,
]
