BEGIN TRANSACTION;
CREATE TABLE decisions (
        id INTEGER NOT NULL REFERENCES parts, at TEXT NOT NULL, verdict TEXT NOT NULL, operator TEXT NOT NULL,
        reason TEXT NOT NULL
    );
INSERT INTO "decisions" VALUES(1,'2027-01-03T03:02:00+00:00','accept','Shift 2','In the sprue');
CREATE TABLE parts (
        id INTEGER PRIMARY KEY AUTOINCREMENT, at TEXT NOT NULL, inspection TEXT NOT NULL, part TEXT NOT NULL,
        serial TEXT, lot TEXT, recipe_name TEXT NOT NULL, verdict TEXT NOT NULL, reason TEXT NOT NULL,
        defects TEXT NOT NULL, measures TEXT NOT NULL, rerun_of INTEGER REFERENCES parts, folded TEXT NOT NULL
    );
INSERT INTO "parts" VALUES(1,'2027-01-03T03:02:00+00:00','casting','wheel','A1','7','default','reject','2 flaws found in 3 views.','pore','{"views": 3, "flaws": 2, "undecided": 0, "longest_flaw_px": 13.9, "longest_flaw_mm": 5.42}',NULL,'wheel
a1
7');
CREATE TABLE published (topic TEXT PRIMARY KEY, id INTEGER NOT NULL);
CREATE TABLE records (
        id INTEGER PRIMARY KEY REFERENCES parts, record TEXT NOT NULL, inputs TEXT NOT NULL, recipe TEXT
    );
INSERT INTO "records" VALUES(1,'{"format":1,"inspection":"casting","part":"arrays","source":"arrays","location":null,"verdict":"reject","reasons":["2 flaws found in 3 views.","Flaw 1 (pore, 5.4 mm long, in views 0–2) is not allowed: no limits are set outside the zones.","Flaw 2 (pore, 2.9 mm long, in views 0–2) is not allowed: no limits are set outside the zones."],"warnings":[],"identity":{},"seconds":0.193,"files":{"report":"parts/0002-a/report.html"},"inspected_at":"2027-01-03T03:02:00Z","version":"0.1.0","recipe":{"method":"default","bayer":null,"max_length_mm":null,"max_count":null,"min_spacing_mm":null,"mm_per_px":0.39,"voids":null,"taught":null,"never_allowed":["crack"],"length_tolerance":0.15,"zones":[{"max_length_mm":1.5,"max_count":null,"min_spacing_mm":null,"name":"hub","polygon_px":[[250.0,0.0],[420.0,0.0],[420.0,130.0]],"view":0,"size_px":[640,480],"picture":null,"ignore":false}],"min_views":3,"reject_score":0.9,"review_score":0.83,"block":null,"match_tolerance":0.006},"input_sha256":"eb97648abd6bd7ba2c9d7411769527fd5712e33eb90e851b2c1624b9ba8989ed","model_sha256":"5a0b2feb46ad095fc74ea1dd73cdac675c23ad9f3b4f8005f8f143628461a0e8","flaws":[{"id":1,"score":0.9983,"kind":"pore","length_px":13.9,"length_mm":5.42,"contrast":0.0647,"contrast_to_noise":16.9,"zones":[],"outcome":"past a limit","sightings":[{"view":0,"x_px":193.9,"y_px":34.3,"box_px":[188.3,28.4,199.4,40.1],"filled":false},{"view":1,"x_px":197.4,"y_px":21.2,"box_px":[192.1,15.4,202.8,27.0],"filled":false},{"view":2,"x_px":201.7,"y_px":8.8,"box_px":[197.1,2.4,206.2,15.2],"filled":false}]},{"id":2,"score":0.9947,"kind":"pore","length_px":7.5,"length_mm":2.93,"contrast":0.0424,"contrast_to_noise":11.0,"zones":[],"outcome":"past a limit","sightings":[{"view":0,"x_px":220.8,"y_px":277.3,"box_px":[217.7,274.1,224.0,280.6],"filled":false},{"view":1,"x_px":198.1,"y_px":266.0,"box_px":[194.8,262.4,201.5,269.7],"filled":false},{"view":2,"x_px":176.9,"y_px":252.5,"box_px":[173.8,249.0,180.0,256.0],"filled":false}]}],"undecided":[],"view_names":["view 0","view 1","view 2"],"size_px":[640,480],"mm_per_px":0.39,"full_turn":false,"stages":[{"name":"Candidates found","removed":0,"left":35},{"name":"Not fixed to the detector","removed":0,"left":35},{"name":"Seen again, or strong alone","removed":13,"left":22},{"name":"Enough evidence along the track","removed":16,"left":6},{"name":"One track a flaw","removed":0,"left":6}]}','["parts/a/input/0.png"]','frozen/a.toml');
CREATE TABLE watched (signature TEXT PRIMARY KEY, tries INTEGER NOT NULL, id INTEGER REFERENCES parts);
CREATE INDEX parts_by_verdict ON parts (verdict, id);
CREATE INDEX decisions_by_part ON decisions (id);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('parts',1);
COMMIT;
PRAGMA user_version = 1;
