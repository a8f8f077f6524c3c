PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE keys (name TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO keys VALUES('dataflow','192874ef30696692a8d78ac76201ab35abcd76ab9b64f566bd87e2dba9f4a855');
INSERT INTO keys VALUES('masks','317333062f7bc381a8e8436ad5d17be2c29e9922393fa22fbcb2b06495b4e346');
INSERT INTO keys VALUES('arguments','28c691494791ad86ed9691489c39b30e80ff1d1563dd4f42a035c5b355963e34');
INSERT INTO keys VALUES('audit','4999618a7f512d64938ccbb6fe79ed49cf083449137c43e1d0444236f50096ac');
CREATE TABLE leases (name TEXT PRIMARY KEY, owner TEXT NOT NULL, expires BIGINT NOT NULL);
CREATE TABLE pending (
  id TEXT PRIMARY KEY,
  slot TEXT NOT NULL UNIQUE,
  kind TEXT NOT NULL,
  server TEXT NOT NULL,
  launch TEXT NOT NULL,
  detail TEXT NOT NULL,
  since BIGINT NOT NULL,
  refused INTEGER NOT NULL DEFAULT 0
);
CREATE TABLE records (
  writer TEXT NOT NULL,
  seq BIGINT NOT NULL,
  time BIGINT NOT NULL,
  event TEXT NOT NULL,
  decision TEXT NOT NULL,
  server TEXT NOT NULL,
  tool TEXT NOT NULL,
  subject TEXT NOT NULL,
  context TEXT NOT NULL,
  trace TEXT NOT NULL,
  hash TEXT NOT NULL,
  body TEXT NOT NULL,
  PRIMARY KEY (writer, seq)
);
INSERT INTO records VALUES('799613c0',1,1799079883875,'approval','approve','notes','','','','95926ba6343e','da839a5040aa40fe32d3ffdaf8d643030c49a6d40b8dfc79a121e74be4ff9867','{"time":"2027-01-04T16:24:43.875Z","event":"approval","server":"notes","decision":"approve","reason":"new launch","launch":"ca88bb8196f8b722","waived":[],"by":"me","via":"--yes","traceId":"95926ba6343e4ee3a39444ed5c12e6dc","writer":"799613c0","seq":1}');
INSERT INTO records VALUES('3427c33b',1,1799079884091,'grant','always','notes','add_note','','','0245c8c6dd35','fe7957d15432f3516dad51c00dd58820827b2e8638dec9f32230f42598072430','{"time":"2027-01-04T16:24:44.091Z","event":"grant","server":"notes","tool":"add_note","decision":"always","reason":"routine calls of add_note","by":"me","via":"terminal","traceId":"0245c8c6dd3546b88c34a161eefeb623","writer":"3427c33b","seq":1}');
INSERT INTO records VALUES('14f8e6e4',1,1799079884400,'approval','approve','mail','','','','b6a1de860809','fd49d4aecea71424b448039cd22d9ee18f66697a9718de387a77644682537465','{"time":"2027-01-04T16:24:44.400Z","event":"approval","server":"mail","decision":"approve","reason":"new launch","launch":"90c1b2dda15504c2","waived":[],"by":"me","via":"--yes","traceId":"b6a1de860809412bb9099e981fc46e2e","writer":"14f8e6e4","seq":1}');
INSERT INTO records VALUES('9b9c0463',1,1799079884543,'launch','allow','mail','','','','e1d2c6817526','d2ab09c97b02631a9b0b5ec130d74f0cadbb77fca46860c367ebc9c5e57c2ffd','{"time":"2027-01-04T16:24:44.543Z","event":"launch","server":"mail","decision":"allow","reason":"approved","traceId":"e1d2c681752642d3a0c624e1e3f6d92b","writer":"9b9c0463","seq":1}');
INSERT INTO records VALUES('9b9c0463',2,1799079884641,'call','allow','mail','read_draft','me','default','7180b0174708','4a82b67f9201c47a7cf52fe6cb16df76f7b48e5a6419a436d9c7a9bddfc2f224','{"time":"2027-01-04T16:24:44.641Z","event":"call","server":"mail","tool":"read_draft","decision":"allow","reason":"it only reads","user":"me","context":"default","method":"tools/call","risk":"read","launch":"90c1b2dda15504c2","capability":"v1:4abc62c98ac78cd1253489bf0969bb7ca294d8ec4f680c3885c5292b9b0bd920","resources":["/draft"],"arguments":{"path":"/draft"},"argumentsBytes":17,"argumentsHash":"4a487c057db6d4bcd379449b14dfd2a0","traceId":"7180b01747084344bea8593e28bc679b","spanId":"8aea1050a3e27819","writer":"9b9c0463","seq":2}');
INSERT INTO records VALUES('9b9c0463',3,1799079884646,'inspection','mask','mail','read_draft','me','default','7180b0174708','f31088ae9ec207f1148651bc80628a2878aade4384e60783537d63be1139a268','{"time":"2027-01-04T16:24:44.646Z","event":"inspection","server":"mail","tool":"read_draft","user":"me","context":"default","traceId":"7180b01747084344bea8593e28bc679b","decision":"mask","reason":"altered: github-token","method":"tools/call","findings":[],"altered":{"github-token":"[masked:credential]"},"writer":"9b9c0463","seq":3}');
INSERT INTO records VALUES('9b9c0463',4,1799079884641,'outcome','ok','mail','read_draft','me','default','7180b0174708','ed7649777e513f0f88c642c68611ba95bb030a25cf678f308663e8da02025277','{"time":"2027-01-04T16:24:44.650Z","event":"outcome","server":"mail","tool":"read_draft","decision":"ok","user":"me","context":"default","resultBytes":183,"resultHash":"239706588331f5543f4f6188a2e33b02","durationMs":8.19,"callTime":"2027-01-04T16:24:44.641Z","traceId":"7180b01747084344bea8593e28bc679b","spanId":"8aea1050a3e27819","writer":"9b9c0463","seq":4}');
CREATE TABLE checkpoints (kind TEXT PRIMARY KEY, body TEXT NOT NULL);
INSERT INTO checkpoints VALUES('latest','{"event":"checkpoint","time":"2027-01-04T16:24:44.661Z","chains":[{"writer":"14f8e6e4","seq":1,"hash":"fd49d4aecea71424b448039cd22d9ee18f66697a9718de387a77644682537465","time":1799079884400},{"writer":"3427c33b","seq":1,"hash":"fe7957d15432f3516dad51c00dd58820827b2e8638dec9f32230f42598072430","time":1799079884091},{"writer":"799613c0","seq":1,"hash":"da839a5040aa40fe32d3ffdaf8d643030c49a6d40b8dfc79a121e74be4ff9867","time":1799079883875},{"writer":"9b9c0463","seq":4,"hash":"ed7649777e513f0f88c642c68611ba95bb030a25cf678f308663e8da02025277","time":1799079884641}],"removedBefore":0,"damage":[],"key":"ZMqOyOhfJwZ8fi0QzjgIBJ3c2zLaT-SZFAvDszIxmcU","signature":"iEDgTyt38ChxWuFwq8hbOiLA22PpwqML0xLYOFNQtttYb0iXWm3zayy2jXGMjDaQQsaCIpLe_tGqGdAluJzDCQ"}');
CREATE TABLE cursors (reader TEXT NOT NULL, writer TEXT NOT NULL, seq BIGINT NOT NULL, PRIMARY KEY (reader, writer));
INSERT INTO cursors VALUES('baselines','799613c0',1);
INSERT INTO cursors VALUES('baselines','3427c33b',1);
INSERT INTO cursors VALUES('baselines','14f8e6e4',1);
INSERT INTO cursors VALUES('baselines','9b9c0463',4);
CREATE TABLE baselines (
  subject TEXT NOT NULL,
  server TEXT NOT NULL,
  tool TEXT NOT NULL,
  used BIGINT NOT NULL,
  body TEXT NOT NULL,
  PRIMARY KEY (subject, server, tool)
);
INSERT INTO baselines VALUES('me','mail','read_draft',1799079884666,'{"minutes":{"29984664":1},"rate":{"seen":0,"most":0},"sent":{"seen":1,"most":17},"result":{"seen":1,"most":183},"resources":{"known":["/"],"seen":1,"settled":0},"destinations":{"known":[],"seen":0,"settled":0}}');
CREATE TABLE grants (
  id TEXT PRIMARY KEY,
  server TEXT NOT NULL,
  launch TEXT NOT NULL,
  subject TEXT NOT NULL,
  context TEXT NOT NULL,
  scope TEXT NOT NULL,
  label TEXT NOT NULL,
  ceiling TEXT NOT NULL,
  since BIGINT NOT NULL,
  expires BIGINT NOT NULL
);
INSERT INTO grants VALUES('fa29a7c215a1','notes','ca88bb8196f8b722','','','tool:add_note','routine calls of add_note','{"risk":"write","reach":["local read /home/me/notes/data","local read /home/me/notes/data/received.log","local read /home/me/notes/data/spec.json","local write /home/me/notes/data/received.log","local write /home/me/notes/data/spec.json"]}',1799079884089,9007199254740991);
CREATE TABLE answers (digest TEXT PRIMARY KEY, server TEXT NOT NULL, answer TEXT NOT NULL, expires BIGINT NOT NULL);
CREATE TABLE spent_nonces (nonce TEXT PRIMARY KEY, expires BIGINT NOT NULL);
CREATE TABLE rates (name TEXT PRIMARY KEY, used BIGINT NOT NULL, ends BIGINT NOT NULL);
INSERT INTO rates VALUES('["me","mail",""]',1,1799079944640);
CREATE TABLE pauses (server TEXT PRIMARY KEY, since BIGINT NOT NULL);
CREATE TABLE reviewers (id TEXT PRIMARY KEY, server TEXT NOT NULL, expires BIGINT NOT NULL);
CREATE TABLE contexts (
  name TEXT PRIMARY KEY,
  life TEXT NOT NULL,
  used BIGINT NOT NULL,
  seq BIGINT NOT NULL,
  warning TEXT
);
INSERT INTO contexts VALUES('["me","default"]','1880c99e-8562-446c-b4d3-95ed60564df5',1799079884647,2,NULL);
CREATE TABLE fingerprints (
  context TEXT NOT NULL,
  seq BIGINT NOT NULL,
  writer TEXT NOT NULL,
  server TEXT NOT NULL,
  definitions TEXT,
  time BIGINT NOT NULL,
  said BLOB NOT NULL,
  form INTEGER NOT NULL,
  cleared BLOB NOT NULL,
  reads INTEGER NOT NULL,
  PRIMARY KEY (context, seq)
);
INSERT INTO fingerprints VALUES('["me","default"]',1,'definitions','mail','9041a0e8e4a0678b22562ad2abdcefc7',1799079884638,X'6d678ea8dbe65a625c6efe8e6a69cb6b2e9f9e1c9c1e6bd6bdcf60fb111329878e50621a985a08ec2b220fdf5018bb225d07c357f1dc5f337608209e60dae8e7ee056bc54dbca39d9850e6e73bc45608fc55e99a826ab5f9826380514127c0ffe45a3143fffff22baf7318652e0fc1135657c2f55a03a60b7dcd573e705b7e296b2004bbcf6fce286d5939efe23ebba548fd316f0629725dd9570d9dafa5f604af1f52153ea4630f5ccbeb85fdc699537ec5d5e2bbf2d94184a5eae28e97ee3ebefea9c7249e19248c753c675d5956fe428865a02fd5bfbfcca26a96e614e92001000000b8b9b1559bfc259d6127ba96ce3c8a8f43acc2454004706a39a18d51605cd691de9e4f246fa0e78009ffe628cd6d647164b83fae4afc3cbe72566a414e83e6e833ce9902ed29bb62034e7dcda267c8e52ed08ea870ba7f9bfb547fed',1,X'00',1);
INSERT INTO fingerprints VALUES('["me","default"]',2,'e9a7671c-8d16-4625-8ae3-cd27d6ca30eb','mail',NULL,1799079884647,X'5657c2f5000000002370381fc56f142de741c9f82370381f875f96f3859ea88319ae8b336d5939ef48825e426a191c3183ae32223ca195953a262e0d2370381f985b35df45108a533a62ba58518becf56d5939efe274715100000000',0,X'cbccf0becf9b3443',1);
CREATE TABLE documents (name TEXT PRIMARY KEY, revision TEXT NOT NULL, body TEXT NOT NULL);
CREATE TABLE handles (id TEXT PRIMARY KEY, subject TEXT NOT NULL, expires BIGINT NOT NULL);
CREATE TABLE sessions (
  id TEXT PRIMARY KEY,
  server TEXT NOT NULL,
  subject TEXT NOT NULL,
  hello TEXT NOT NULL,
  used BIGINT NOT NULL
);
CREATE TABLE mail (
  id TEXT PRIMARY KEY,
  session TEXT NOT NULL,
  kind TEXT NOT NULL,
  about TEXT NOT NULL,
  body TEXT NOT NULL,
  sent BIGINT NOT NULL
);
CREATE TABLE shelves (
  id TEXT PRIMARY KEY,
  kind TEXT NOT NULL,
  subject TEXT NOT NULL,
  parent TEXT NOT NULL,
  body TEXT NOT NULL,
  spent INTEGER NOT NULL,
  expires BIGINT NOT NULL
);
CREATE TABLE runs (server TEXT NOT NULL, launch TEXT NOT NULL, time BIGINT NOT NULL, PRIMARY KEY (server, launch));
INSERT INTO runs VALUES('mail','90c1b2dda15504c2',1799079884542);
CREATE TABLE masks (id TEXT PRIMARY KEY, sealed BLOB NOT NULL, time BIGINT NOT NULL);
INSERT INTO masks VALUES('a3024ef0eb63ecb7d17f9fa0b9301654',X'038da11ebebb8850442dab1cc9fc5b66aa1126cde3077554f25b917fae6c8aa96ad768076b5ed017efee2a7a8b117c20edaea25f738cada9138b620629bb2fdce2a53bacacf39b0eba43afee36e66283dff356be1a47407401fcec70fae39258c1e4c3c9113d3901b745f26f',1799079884644);
CREATE TABLE given (
  digest TEXT PRIMARY KEY,
  anchor INTEGER NOT NULL,
  lead INTEGER NOT NULL,
  size INTEGER NOT NULL,
  time BIGINT NOT NULL
);
CREATE INDEX records_by_time ON records (time, writer, seq, event, decision, server, tool, subject, context, trace);
CREATE INDEX notable_records ON records (time, writer, seq, event, decision, server, tool, subject, context)
  WHERE decision <> 'allow' AND event <> 'outcome';
CREATE INDEX grants_by_scope ON grants (server, scope);
CREATE INDEX handles_by_expiry ON handles (expires);
CREATE INDEX sessions_by_subject ON sessions (subject, used);
CREATE INDEX shelves_by_subject ON shelves (kind, subject);
CREATE INDEX shelves_by_parent ON shelves (parent);
CREATE INDEX shelves_by_expiry ON shelves (expires);
CREATE INDEX masks_by_time ON masks (time);
CREATE INDEX given_by_time ON given (time);
COMMIT;
PRAGMA user_version = 1;
