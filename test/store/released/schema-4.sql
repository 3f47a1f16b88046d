-- As tocsin 0.1.0 left it: one run that was rejected, and one that waits for its approval. Never edit this.
BEGIN TRANSACTION;
CREATE TABLE alerts (
      incident_id text not null, key text not null, is_latest integer not null, status text not null,
      listed_by text, latest_start double precision, is_news integer not null, rank integer not null, alert text not null,
      primary key (incident_id, key));
INSERT INTO "alerts" VALUES('01a2d4f5-f14b-766c-b532-a3173c2a6382','72e01453883909a211e7f1d241eb9448',1,'firing',NULL,1798761600000.0,0,2,'{"fingerprint":"42d29975022ecf2b","labels":{"alertname":"Down","service":"cart"},"annotations":{"summary":"Down on cart"},"starts_at":"2027-01-01T00:00:00.000Z","values":{},"links":{}}');
INSERT INTO "alerts" VALUES('01a2d4f5-f1b0-72d8-9e30-1843e64eab98','6188734cb0ae046c6fc136a0e1ff5d3f',1,'firing',NULL,1798761600000.0,0,2,'{"fingerprint":"3d9715c9fdb5d4b1","labels":{"alertname":"Down","service":"checkout"},"annotations":{"summary":"Down on checkout"},"starts_at":"2027-01-01T00:00:00.000Z","values":{},"links":{}}');
CREATE TABLE approvals (
      id text primary key, run_id text not null, incident_id text not null, pipeline text not null,
      key text not null, status text not null,
      created_at double precision not null, expires_at double precision not null, settled_at double precision,
      decision text, votes text not null, request text not null);
INSERT INTO "approvals" VALUES('01a2d4f5-f194-728a-9f53-f91fcafb446b','01a2d4f5-f14c-7120-958f-3ccbd5e486f9','01a2d4f5-f14b-766c-b532-a3173c2a6382','fix','8b6089db15631a2b4c806bfb50d63530','rejected',1798869217683.0,4798869217683.0,1798869217693.0,'{"status":"rejected","by":"operator:oncall","comment":"not now"}','[{"by":"operator:oncall","ids":["operator:oncall"],"decision":"reject","comment":"not now","at":1798869217693}]','{"approvers":null,"min_approvals":1,"while_firing":null,"preview":{"step":"restart","executor":"http","prompt":null,"config":{"method":"POST","url":"${TARGET}/cart"}},"key":"approval::ask","step":"ask","prompt":"Restart cart?","timeout_seconds":3000000000}');
INSERT INTO "approvals" VALUES('01a2d4f5-f1b8-735d-849d-8feb28ea6189','01a2d4f5-f1b0-72d8-9e30-1cc166c4373a','01a2d4f5-f1b0-72d8-9e30-1843e64eab98','fix','8b6089db15631a2b4c806bfb50d63530','pending',1798869217720.0,4798869217720.0,NULL,NULL,'[]','{"approvers":null,"min_approvals":1,"while_firing":null,"preview":{"step":"restart","executor":"http","prompt":null,"config":{"method":"POST","url":"${TARGET}/checkout"}},"key":"approval::ask","step":"ask","prompt":"Restart checkout?","timeout_seconds":3000000000}');
CREATE TABLE incidents (
      id text primary key, group_key text not null, pipeline text, is_latest integer not null, status text not null,
      sender text not null, source text not null, rank integer not null,
      opened_at double precision not null, last_seen_at double precision not null, closed_at double precision, told_at double precision not null,
      acknowledged_by text, acknowledged_at double precision,
      run_id text, run_unfinished integer not null, run_started_at double precision, no_run text, has_news integer not null,
      runs_today integer not null, day_started_at double precision not null,
      escalate_at double precision, escalated_unattended integer not null, due_at double precision,
      audience text not null, headline text not null, run_fell_short integer not null default 0,
      check (status <> 'open' or is_latest = 1));
INSERT INTO "incidents" VALUES('01a2d4f5-f14b-766c-b532-a3173c2a6382','d4c95a81d6fa5256b952930b3369c99c','fix',1,'open','prometheus','alertmanager',2,1798869217610.0,1798869217610.0,NULL,1798869217701.0,NULL,NULL,'01a2d4f5-f14c-7120-958f-3ccbd5e486f9',0,1798869217616.0,NULL,0,1,1798869217610.0,NULL,0,4798869217610.0,'{"channel":"#incidents","mention":[],"quiet":false,"mode":"live"}','{"title":"Down","summary":"Down on cart","severity":null,"labels":{"alertname":"Down","service":"cart"}}',0);
INSERT INTO "incidents" VALUES('01a2d4f5-f1b0-72d8-9e30-1843e64eab98','3d6bc26b6d2e63c2eb549de884e66974','fix',1,'open','prometheus','alertmanager',2,1798869217712.0,1798869217712.0,NULL,1798869217720.0,NULL,NULL,'01a2d4f5-f1b0-72d8-9e30-1cc166c4373a',1,1798869217714.0,NULL,0,1,1798869217712.0,NULL,0,4798869217712.0,'{"channel":"#incidents","mention":[],"quiet":false,"mode":"live"}','{"title":"Down","summary":"Down on checkout","severity":null,"labels":{"alertname":"Down","service":"checkout"}}',0);
CREATE TABLE journal (run_id text, key text, value text not null, primary key (run_id, key)) without rowid;
INSERT INTO "journal" VALUES('01a2d4f5-f1b0-72d8-9e30-1cc166c4373a','"call-1::each/0"','{"n":1,"at":1798869217718,"value":{"is":"output","output":{"confidence":0.9,"summary":"looks fine","next_step_context":"","proceed":true},"model":"test/scripted","usage":{"input_tokens":20,"output_tokens":10}}}');
INSERT INTO "journal" VALUES('01a2d4f5-f1b0-72d8-9e30-1cc166c4373a','"call-1::each/1"','{"n":2,"at":1798869217718,"value":{"is":"output","output":{"confidence":0.9,"summary":"looks fine","next_step_context":"","proceed":true},"model":"test/scripted","usage":{"input_tokens":20,"output_tokens":10}}}');
INSERT INTO "journal" VALUES('01a2d4f5-f1b0-72d8-9e30-1cc166c4373a','"terms:approval::ask"','{"n":3,"at":1798869217719,"value":{"is":"terms","approvers":null,"min_approvals":1,"on_reject":"abort","while_firing":null,"preview":{"step":"restart","executor":"http","prompt":null,"config":{"method":"POST","url":"${TARGET}/checkout"}}}}');
INSERT INTO "journal" VALUES('01a2d4f5-f1b0-72d8-9e30-1cc166c4373a','null','{"id":"01a2d4f5-f1b0-72d8-9e30-1cc166c4373a","incident_id":"01a2d4f5-f1b0-72d8-9e30-1843e64eab98","started_by":"alert","started_at":1798869217714,"mode":"live","source":"alertmanager","alerts":[{"fingerprint":"3d9715c9fdb5d4b1","labels":{"alertname":"Down","service":"checkout"},"annotations":{"summary":"Down on checkout"},"starts_at":"2027-01-01T00:00:00.000Z","values":{},"links":{}}],"lead":0}');
CREATE TABLE outbox (
      incident_id text not null, seq integer not null, kind text not null, subject text,
      destination text not null, lane text not null, priority integer not null, status text not null,
      created_at double precision not null, due_at double precision, alarm_at double precision, delivered_at double precision,
      revision integer not null, attempts integer not null, place text, problem text, content text not null,
      primary key (incident_id, seq));
INSERT INTO "outbox" VALUES('01a2d4f5-f14b-766c-b532-a3173c2a6382',1,'card',NULL,'log','',0,'delivered',1798869217612.0,NULL,NULL,1798869217612.0,0,0,NULL,NULL,'{"channel":"log","lines":[[{"bold":"Firing: Down"},""],["Down on cart"],["service=cart"]]}');
INSERT INTO "outbox" VALUES('01a2d4f5-f14b-766c-b532-a3173c2a6382',2,'approval',NULL,'log','',0,'delivered',1798869217685.0,NULL,NULL,1798869217685.0,0,0,NULL,NULL,'{"channel":"log","lines":[[{"icon":"raised_hand"},{"bold":"Approval needed: Down"}," at ",{"code":"ask"}],["It needs 1 approval."],["Restart cart?"]]}');
INSERT INTO "outbox" VALUES('01a2d4f5-f14b-766c-b532-a3173c2a6382',3,'acted',NULL,'log','',0,'delivered',1798869217693.0,NULL,NULL,1798869217693.0,0,0,NULL,NULL,'{"channel":"log","lines":[[{"icon":"no_entry"},{"bold":"Rejected: Down"}," at ",{"code":"ask"}],["Rejected by ",{"person":"operator:oncall"},": not now"],["Restart cart?"]]}');
INSERT INTO "outbox" VALUES('01a2d4f5-f14b-766c-b532-a3173c2a6382',4,'abort',NULL,'log','',0,'delivered',1798869217702.0,NULL,NULL,1798869217702.0,0,0,NULL,NULL,'{"channel":"log","lines":[[{"icon":"no_entry"},{"bold":"Aborted: Down"}],[{"code":"ask"},"",": rejected by operator:oncall: not now"]]}');
INSERT INTO "outbox" VALUES('01a2d4f5-f1b0-72d8-9e30-1843e64eab98',1,'card',NULL,'log','',0,'delivered',1798869217713.0,NULL,NULL,1798869217713.0,0,0,NULL,NULL,'{"channel":"log","lines":[[{"bold":"Firing: Down"},""],["Down on checkout"],["service=checkout"]]}');
INSERT INTO "outbox" VALUES('01a2d4f5-f1b0-72d8-9e30-1843e64eab98',2,'approval',NULL,'log','',0,'delivered',1798869217720.0,NULL,NULL,1798869217720.0,0,0,NULL,NULL,'{"channel":"log","lines":[[{"icon":"raised_hand"},{"bold":"Approval needed: Down"}," at ",{"code":"ask"}],["It needs 1 approval."],["Restart checkout?"]]}');
CREATE TABLE outbox_lanes (lane text primary key, epoch integer not null, sending text);
CREATE TABLE pipeline_versions (name text, sha256 text, path text not null, text text not null,
      primary key (name, sha256));
INSERT INTO "pipeline_versions" VALUES('fix','765d1fd999092c8751b12bc2ee54723d9d4eab2c92d272b85b9095695e315b0a','/etc/tocsin/pipelines/fix.yaml','trigger: {}
steps:
  - fan_out: { name: each, over: [a, b], executor: gateway, executor_config: { agent: x }, prompt_template: "{{ item }}" }
  - { name: ask, executor: human, timeout_seconds: 3000000000, prompt_template: "Restart {{ labels.service }}?" }
  - { name: restart, executor: http, executor_config: { method: POST, url: "${TARGET}/{{ labels.service }}" } }
');
CREATE TABLE results (run_id text primary key, result text not null);
INSERT INTO "results" VALUES('01a2d4f5-f14c-7120-958f-3ccbd5e486f9','{"step_statuses":{"each/0":"completed","each/1":"completed","each":"completed","ask":"aborted"},"steps":[{"step":"each/0","kind":"step","parent":"each","status":"completed","attempts":1,"prompt":"a","confidence":0.9,"confidence_threshold":null,"output":{"confidence":0.9,"summary":"looks fine","next_step_context":"","proceed":true},"error":null,"started_at":"2027-01-02T05:53:37.616Z","finished_at":"2027-01-02T05:53:37.677Z","executor":"gateway","item":"a","request":{"agent":"x"},"usage":{"input_tokens":20,"output_tokens":10},"model":"test/scripted"},{"step":"each/1","kind":"step","parent":"each","status":"completed","attempts":1,"prompt":"b","confidence":0.9,"confidence_threshold":null,"output":{"confidence":0.9,"summary":"looks fine","next_step_context":"","proceed":true},"error":null,"started_at":"2027-01-02T05:53:37.616Z","finished_at":"2027-01-02T05:53:37.680Z","executor":"gateway","item":"b","request":{"agent":"x"},"usage":{"input_tokens":20,"output_tokens":10},"model":"test/scripted"},{"step":"each","kind":"fan_out","parent":null,"status":"completed","attempts":0,"prompt":null,"confidence":0.9,"confidence_threshold":0.75,"output":{"confidence":0.9,"summary":"looks fine\nlooks fine","branches":[{"name":"each/0","item":"a","status":"completed","output":{"confidence":0.9,"summary":"looks fine","next_step_context":"","proceed":true}},{"name":"each/1","item":"b","status":"completed","output":{"confidence":0.9,"summary":"looks fine","next_step_context":"","proceed":true}}]},"error":null,"started_at":"2027-01-02T05:53:37.616Z","finished_at":"2027-01-02T05:53:37.680Z"},{"step":"ask","kind":"approval","parent":null,"status":"aborted","attempts":1,"prompt":"Restart cart?","confidence":null,"confidence_threshold":null,"output":null,"error":null,"started_at":"2027-01-02T05:53:37.680Z","finished_at":"2027-01-02T05:53:37.700Z","executor":"human"}],"usage":{"input_tokens":40,"output_tokens":20,"by_model":{"test/scripted":{"input_tokens":40,"output_tokens":20}}}}');
CREATE TABLE runs (
      id text primary key, incident_id text not null, pipeline text not null, pipeline_sha256 text not null,
      status text not null, rank integer not null, started_by text not null,
      created_at double precision not null, started_at double precision, finished_at double precision,
      epoch integer not null, pokes integer not null, due_at double precision, cancellation text, activity text, verdict text);
INSERT INTO "runs" VALUES('01a2d4f5-f14c-7120-958f-3ccbd5e486f9','01a2d4f5-f14b-766c-b532-a3173c2a6382','fix','765d1fd999092c8751b12bc2ee54723d9d4eab2c92d272b85b9095695e315b0a','aborted',2,'alert',1798869217610.0,1798869217616.0,1798869217701.0,4,1,NULL,NULL,NULL,'{"ended_by":{"step":"ask","action":"abort","reason":"rejected by operator:oncall: not now"},"confidence":null,"summary":"looks fine\nlooks fine"}');
INSERT INTO "runs" VALUES('01a2d4f5-f1b0-72d8-9e30-1cc166c4373a','01a2d4f5-f1b0-72d8-9e30-1843e64eab98','fix','765d1fd999092c8751b12bc2ee54723d9d4eab2c92d272b85b9095695e315b0a','waiting',2,'alert',1798869217712.0,1798869217714.0,NULL,2,0,NULL,NULL,'{"finished":2,"current":["ask"]}',NULL);
CREATE TABLE "schema_version" ("version" integer);
INSERT INTO "schema_version" VALUES(1);
INSERT INTO "schema_version" VALUES(2);
INSERT INTO "schema_version" VALUES(3);
INSERT INTO "schema_version" VALUES(4);
CREATE TABLE sessions (key text primary key, proof text not null, expires_at double precision not null);
CREATE TABLE settings (name text primary key, setting text not null);
INSERT INTO "settings" VALUES('pipelines_loaded','{"id":"f7c4ab47c9a4c11760ea6942afeddae6","by":"start","at":1798869217570}');
INSERT INTO "settings" VALUES('pipelines','{"versions":[{"name":"fix","sha256":"765d1fd999092c8751b12bc2ee54723d9d4eab2c92d272b85b9095695e315b0a"}]}');
CREATE TABLE side_effects (incident_id text, identity text, run_id text, step text,
      primary key (incident_id, identity, run_id, step)) without rowid;
CREATE UNIQUE INDEX one_incident_per_group on incidents (group_key, coalesce(pipeline, '')) where is_latest = 1;
CREATE INDEX incidents_by_status on incidents (status, id);
CREATE INDEX incidents_by_pipeline on incidents (pipeline, id);
CREATE INDEX incidents_by_both on incidents (pipeline, status, id);
CREATE INDEX incidents_due on incidents (due_at) where due_at is not null;
CREATE INDEX incidents_closed on incidents (closed_at) where closed_at is not null;
CREATE UNIQUE INDEX one_incident_per_alert on alerts (key) where is_latest = 1;
CREATE INDEX alerts_listed_elsewhere on alerts (listed_by) where listed_by is not null;
CREATE UNIQUE INDEX one_unfinished_run on runs (incident_id) where finished_at is null;
CREATE INDEX runs_of_incident on runs (incident_id, id);
CREATE INDEX runs_by_status on runs (status, id);
CREATE INDEX runs_by_pipeline on runs (pipeline, id);
CREATE INDEX runs_by_both on runs (pipeline, status, id);
CREATE INDEX runs_due on runs (due_at) where due_at is not null;
CREATE UNIQUE INDEX one_approval_per_step on approvals (run_id, key);
CREATE INDEX approvals_of_incident on approvals (incident_id, id);
CREATE INDEX approvals_by_status on approvals (status, id);
CREATE INDEX approvals_by_pipeline on approvals (pipeline, id);
CREATE INDEX approvals_by_both on approvals (pipeline, status, id);
CREATE INDEX approvals_due on approvals (expires_at) where settled_at is null;
CREATE INDEX outbox_waiting on outbox (lane, priority, due_at) where due_at is not null;
CREATE INDEX outbox_pending on outbox (created_at) where status = 'pending';
CREATE INDEX outbox_alarms on outbox (alarm_at) where alarm_at is not null;
CREATE INDEX incidents_unattended on incidents (status, rank, id desc)
      where acknowledged_by is null and (no_run is not null or escalated_unattended = 1 or run_fell_short = 1);
COMMIT;
