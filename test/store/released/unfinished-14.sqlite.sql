-- Schema 14: an approval whose buttons are in Slack and whose verdict is marked, one whose request is unsent, and a queued run. Never edit this.
BEGIN TRANSACTION;
CREATE TABLE alerts (
      incident_id text not null, key text not null, is_latest integer not null, status text not null,
      listed_by text, latest_start double precision, is_news integer not null, rank integer not null, alert text not null, doubted_at double precision, held_at double precision, is_foreign integer not null default 0,
      primary key (incident_id, key));
INSERT INTO "alerts" VALUES('01a2d65a-db4c-714f-92a8-bd7ecb837df0','91240799ea5378e8af4313ea079eb5bf',1,'firing',NULL,1798761600000.0,0,2,'{"fingerprint":"aa1a5f8ba6ab43b4","labels":{"alertname":"Posted","p":"fix"},"annotations":{"summary":"Posted on some host"},"starts_at":"2027-01-01T00:00:00.000Z","values":{},"links":{}}',NULL,NULL,0);
INSERT INTO "alerts" VALUES('01a2d65a-e561-72bf-ac35-de46e6d499db','4efb79bbbff29ad22741264df4197b27',1,'firing',NULL,1798761600000.0,0,2,'{"fingerprint":"9aed61581941e786","labels":{"alertname":"Unsent","p":"fix"},"annotations":{"summary":"Unsent on some host"},"starts_at":"2027-01-01T00:00:00.000Z","values":{},"links":{}}',NULL,NULL,0);
INSERT INTO "alerts" VALUES('01a2d65a-e72a-7320-ab71-a35b66b610cc','dfefb6a3bc7211a15363bbffbef05bdf',1,'firing',NULL,1798761600000.0,1,2,'{"fingerprint":"216d93dc6271d52e","labels":{"alertname":"Queued","p":"fix"},"annotations":{"summary":"Queued on some host"},"starts_at":"2027-01-01T00:00:00.000Z","values":{},"links":{}}',NULL,NULL,0);
CREATE TABLE approvals (
      id text primary key, run_id text not null, incident_id text not null, pipeline text not null,
      key text not null, status text not null,
      created_at double precision not null, expires_at double precision not null, settled_at double precision,
      decision text, votes text not null, request text not null);
INSERT INTO "approvals" VALUES('01a2d65a-df66-7459-a88b-c2f28406f24f','01a2d65a-db84-72ab-a88d-8cb7b50614a4','01a2d65a-db4c-714f-92a8-bd7ecb837df0','fix','8b6089db15631a2b4c806bfb50d63530','pending',1798761600000.0,1798763400000.0,NULL,NULL,'[]','{"approvers":["U0ANA"],"min_approvals":1,"while_firing":{"alertname":"Posted"},"previews":[{"step":"restart","executor":"http","prompt":null,"config":{"method":"POST","url":"http://ops.example.com/restart/Posted"},"host":"ops.example.com","hashes":{"/":"7daf092f106faf581596e9a8e1bc1adc","TARGET_URL":"28411d5bc33ce6a035ad9b87052036bd"},"notes":[],"target":"536082d2cb3ed4d184317d4f3e8f04b7"},{"step":"purge","executor":"http","prompt":null,"config":{"method":"DELETE","url":"http://ops.example.com/purge/Posted"},"host":"ops.example.com","hashes":{"/":"e36f45fc24ec962ebb3610844f32197d","TARGET_URL":"28411d5bc33ce6a035ad9b87052036bd"},"notes":[],"target":"b38fa349dc3a4b867782bedf07d43a93"}],"only_undoes":false,"preview":{"step":"restart","executor":"http","prompt":null,"config":{"method":"POST","url":"http://ops.example.com/restart/Posted"},"host":"ops.example.com","hashes":{"/":"7daf092f106faf581596e9a8e1bc1adc","TARGET_URL":"28411d5bc33ce6a035ad9b87052036bd"},"notes":[],"target":"536082d2cb3ed4d184317d4f3e8f04b7"},"key":"approval::ask","step":"ask","prompt":"Restart Posted?","timeout_seconds":1800,"offer":{"step":"triage","round":0,"score":0.9,"summary":"looked at Posted"}}');
INSERT INTO "approvals" VALUES('01a2d65a-e625-72e9-b118-16e6e50a3441','01a2d65a-e561-72bf-ac35-e18333df01b3','01a2d65a-e561-72bf-ac35-de46e6d499db','fix','8b6089db15631a2b4c806bfb50d63530','pending',1798761601250.0,1798763401250.0,NULL,NULL,'[]','{"approvers":["U0ANA"],"min_approvals":1,"while_firing":{"alertname":"Unsent"},"previews":[{"step":"restart","executor":"http","prompt":null,"config":{"method":"POST","url":"http://ops.example.com/restart/Unsent"},"host":"ops.example.com","hashes":{"/":"8daf48b983b05b2e5eb4e3c379a2e02d","TARGET_URL":"62d2fcc655f945120bb6397dcd7ba96f"},"notes":[],"target":"967a2d2a87b065798e45490624645ef5"},{"step":"purge","executor":"http","prompt":null,"config":{"method":"DELETE","url":"http://ops.example.com/purge/Unsent"},"host":"ops.example.com","hashes":{"/":"b1dd29f0acadfcdbc5a5bcfb95cac521","TARGET_URL":"62d2fcc655f945120bb6397dcd7ba96f"},"notes":[],"target":"9939a72eeb187c29962e4b52e057a7f9"}],"only_undoes":false,"preview":{"step":"restart","executor":"http","prompt":null,"config":{"method":"POST","url":"http://ops.example.com/restart/Unsent"},"host":"ops.example.com","hashes":{"/":"8daf48b983b05b2e5eb4e3c379a2e02d","TARGET_URL":"62d2fcc655f945120bb6397dcd7ba96f"},"notes":[],"target":"967a2d2a87b065798e45490624645ef5"},"key":"approval::ask","step":"ask","prompt":"Restart Unsent?","timeout_seconds":1800,"offer":{"step":"triage","round":0,"score":0.9,"summary":"looked at Unsent"}}');
CREATE TABLE daily_totals (day double precision not null, pipeline text not null, measure text not null, part text not null,
      count integer not null, sum double precision not null, primary key (day, pipeline, measure, part)) without rowid;
CREATE TABLE incidents (
      id text primary key, group_key text not null, pipeline text, is_latest integer not null, status text not null,
      sender text not null, source text not null, rank integer not null,
      opened_at double precision not null, last_seen_at double precision not null, closed_at double precision, told_at double precision not null,
      acknowledged_by text, acknowledged_at double precision,
      run_id text, run_unfinished integer not null, run_started_at double precision, no_run text, has_news integer not null,
      runs_today integer not null, day_started_at double precision not null,
      escalate_at double precision, escalated_unattended integer not null, due_at double precision,
      audience text not null, headline text not null, run_fell_short integer not null default 0, unreported integer not null default 0, check_at double precision, people_called integer not null default 0, critical_since double precision, page_round integer not null default 1, silence_asked_at double precision, silenced_until double precision, attention_reset_at double precision, history_key text,
      check (status <> 'open' or is_latest = 1));
INSERT INTO "incidents" VALUES('01a2d65a-db4c-714f-92a8-bd7ecb837df0','c136ebaec8023133fac5404f3c1798c6','fix',1,'open','prometheus','alertmanager',2,1798761600000.0,1798761600000.0,NULL,1798761600000.0,NULL,NULL,'01a2d65a-db84-72ab-a88d-8cb7b50614a4',1,1798761600000.0,NULL,0,1,1798761600000.0,NULL,0,1798848000000.0,'{"channel":"#incidents","mention":["S0ONCALL"],"quiet":false,"mode":"live"}','{"title":"Posted","summary":"Posted on some host","severity":null,"labels":{"alertname":"Posted","p":"fix"}}',0,0,NULL,1,NULL,1,NULL,NULL,NULL,'fb6720128bd6620728ddb106ae981c7f');
INSERT INTO "incidents" VALUES('01a2d65a-e561-72bf-ac35-de46e6d499db','8511769c2a4da164f455b631df353bc1','fix',1,'open','prometheus','alertmanager',2,1798761601250.0,1798761601250.0,NULL,1798761601250.0,NULL,NULL,'01a2d65a-e561-72bf-ac35-e18333df01b3',1,1798761601250.0,NULL,0,1,1798761601250.0,NULL,0,1798848001250.0,'{"channel":"#incidents","mention":["S0ONCALL"],"quiet":false,"mode":"live"}','{"title":"Unsent","summary":"Unsent on some host","severity":null,"labels":{"alertname":"Unsent","p":"fix"}}',0,0,NULL,1,NULL,1,NULL,NULL,NULL,'19bb52fd73df157f36ea416430b88213');
INSERT INTO "incidents" VALUES('01a2d65a-e72a-7320-ab71-a35b66b610cc','b77543684d7c74c4773b99ef7d9e1f68','fix',1,'open','prometheus','alertmanager',2,1798761601500.0,1798761601500.0,NULL,1798761601500.0,NULL,NULL,'01a2d65a-e72a-7320-ab71-a56d98412fb6',1,NULL,NULL,0,1,1798761601500.0,NULL,0,1798848001500.0,'{"channel":"#incidents","mention":["S0ONCALL"],"quiet":false,"mode":"live"}','{"title":"Queued","summary":"Queued on some host","severity":null,"labels":{"alertname":"Queued","p":"fix"}}',0,0,NULL,0,NULL,1,NULL,NULL,NULL,'ca4753754c1575e7392c56e05d38bb79');
CREATE TABLE journal (run_id text, key text, value text not null, primary key (run_id, key)) without rowid;
INSERT INTO "journal" VALUES('01a2d65a-db84-72ab-a88d-8cb7b50614a4','"call-1::triage"','{"n":1,"at":1798761600000,"value":{"is":"output","output":{"confidence":0.9,"summary":"looked at Posted"},"tookMs":0}}');
INSERT INTO "journal" VALUES('01a2d65a-db84-72ab-a88d-8cb7b50614a4','"terms:approval::ask"','{"n":2,"at":1798761600000,"value":{"is":"terms","approvers":null,"min_approvals":1,"on_reject":"abort","while_firing":{"alertname":"Posted"},"previews":[{"step":"restart","executor":"http","prompt":null,"config":{"method":"POST","url":"http://ops.example.com/restart/Posted"},"host":"ops.example.com","hashes":{"/":"7daf092f106faf581596e9a8e1bc1adc","TARGET_URL":"28411d5bc33ce6a035ad9b87052036bd"},"notes":[],"target":"536082d2cb3ed4d184317d4f3e8f04b7"},{"step":"purge","executor":"http","prompt":null,"config":{"method":"DELETE","url":"http://ops.example.com/purge/Posted"},"host":"ops.example.com","hashes":{"/":"e36f45fc24ec962ebb3610844f32197d","TARGET_URL":"28411d5bc33ce6a035ad9b87052036bd"},"notes":[],"target":"b38fa349dc3a4b867782bedf07d43a93"}],"only_undoes":false,"guardsSideEffects":true}}');
INSERT INTO "journal" VALUES('01a2d65a-db84-72ab-a88d-8cb7b50614a4','null','{"id":"01a2d65a-db84-72ab-a88d-8cb7b50614a4","incident_id":"01a2d65a-db4c-714f-92a8-bd7ecb837df0","started_by":"alert","started_at":1798761600000,"mode":"live","source":"alertmanager","alerts":[{"fingerprint":"aa1a5f8ba6ab43b4","labels":{"alertname":"Posted","p":"fix"},"annotations":{"summary":"Posted on some host"},"starts_at":"2027-01-01T00:00:00.000Z","values":{},"links":{}}],"lead":0}');
INSERT INTO "journal" VALUES('01a2d65a-e561-72bf-ac35-e18333df01b3','"call-1::triage"','{"n":1,"at":1798761601250,"value":{"is":"output","output":{"confidence":0.9,"summary":"looked at Unsent"},"tookMs":0}}');
INSERT INTO "journal" VALUES('01a2d65a-e561-72bf-ac35-e18333df01b3','"terms:approval::ask"','{"n":2,"at":1798761601250,"value":{"is":"terms","approvers":null,"min_approvals":1,"on_reject":"abort","while_firing":{"alertname":"Unsent"},"previews":[{"step":"restart","executor":"http","prompt":null,"config":{"method":"POST","url":"http://ops.example.com/restart/Unsent"},"host":"ops.example.com","hashes":{"/":"8daf48b983b05b2e5eb4e3c379a2e02d","TARGET_URL":"62d2fcc655f945120bb6397dcd7ba96f"},"notes":[],"target":"967a2d2a87b065798e45490624645ef5"},{"step":"purge","executor":"http","prompt":null,"config":{"method":"DELETE","url":"http://ops.example.com/purge/Unsent"},"host":"ops.example.com","hashes":{"/":"b1dd29f0acadfcdbc5a5bcfb95cac521","TARGET_URL":"62d2fcc655f945120bb6397dcd7ba96f"},"notes":[],"target":"9939a72eeb187c29962e4b52e057a7f9"}],"only_undoes":false,"guardsSideEffects":true}}');
INSERT INTO "journal" VALUES('01a2d65a-e561-72bf-ac35-e18333df01b3','null','{"id":"01a2d65a-e561-72bf-ac35-e18333df01b3","incident_id":"01a2d65a-e561-72bf-ac35-de46e6d499db","started_by":"alert","started_at":1798761601250,"mode":"live","source":"alertmanager","alerts":[{"fingerprint":"9aed61581941e786","labels":{"alertname":"Unsent","p":"fix"},"annotations":{"summary":"Unsent on some host"},"starts_at":"2027-01-01T00:00:00.000Z","values":{},"links":{}}],"lead":0}');
CREATE TABLE limit_refusals (key text primary key, told_at double precision not null);
CREATE TABLE marked_verdicts (
      run_id text not null, key text not null, incident_id text not null, record_key text not null,
      score double precision not null, is_right integer not null, marked_at double precision not null,
      answer text not null, marks text not null, primary key (run_id, key));
INSERT INTO "marked_verdicts" VALUES('01a2d65a-db84-72ab-a88d-8cb7b50614a4','a2a519b94ddfbc4a15b4335eb8e60380','01a2d65a-db4c-714f-92a8-bd7ecb837df0','2e09d273be77bb088ead510dad8c4ac1',0.9,0,1798761601250.0,'{"step":"triage","round":0,"name":"triage","kind":"step","models":[],"setups":[],"prompt_key":"33c58eab4534e7bbb0e8917b47eaaceb"}','[{"by":"operator:oncall","ids":["operator:oncall"],"verdict":"wrong","cause":"A full disk.","at":1798761601250}]');
CREATE TABLE marks_by_day (day double precision not null, pipeline text not null,
      right_runs integer not null, wrong_runs integer not null, primary key (day, pipeline)) without rowid;
INSERT INTO "marks_by_day" VALUES(1798761600000.0,'fix',0,1);
CREATE TABLE outbox (
      incident_id text not null, seq integer not null, kind text not null, subject text,
      destination text not null, lane text not null, priority integer not null, status text not null,
      created_at double precision not null, due_at double precision, alarm_at double precision, delivered_at double precision,
      revision integer not null, attempts integer not null, place text, problem text, content text not null, announced integer not null default 0,
      primary key (incident_id, seq));
INSERT INTO "outbox" VALUES('01a2d65a-db4c-714f-92a8-bd7ecb837df0',0,'card',NULL,'#incidents','edits',14,'delivered',1798761600000.0,1798761602250.0,NULL,1798761600000.0,4,2,'{"channel":"C01","ts":"1798761600.000001"}',NULL,'{"channel":"slack","lines":[[{"bold":"Firing: Posted"},""],["Posted on some host"],["p=fix"]]}',0);
INSERT INTO "outbox" VALUES('01a2d65a-db4c-714f-92a8-bd7ecb837df0',1,'approval','01a2d65a-df66-7459-a88b-c2f28406f24f','#incidents','edits',14,'delivered',1798761600000.0,1798761602500.0,NULL,1798761601000.0,1,3,'{"channel":"C01","ts":"1798761601.000002"}',NULL,'{"channel":"slack","lines":[[{"icon":"raised_hand"},{"bold":"Approval needed: Posted"}," at ",{"code":"ask"}],["It needs 1 approval."],[{"markdown":"Restart Posted?"}]],"broadcast":true,"mention":["S0ONCALL"]}',0);
INSERT INTO "outbox" VALUES('01a2d65a-e561-72bf-ac35-de46e6d499db',0,'card',NULL,'#incidents','slack:#incidents',10,'pending',1798761601250.0,1798761601250.0,NULL,NULL,3,0,NULL,'{"error":"Slack: HTTP 503"}','{"channel":"slack","lines":[[{"bold":"Firing: Unsent"},""],["Unsent on some host"],["p=fix"]]}',0);
INSERT INTO "outbox" VALUES('01a2d65a-e561-72bf-ac35-de46e6d499db',1,'approval','01a2d65a-e625-72e9-b118-16e6e50a3441','#incidents','slack:#incidents',0,'pending',1798761601250.0,1798761601250.0,1798761901250.0,NULL,0,0,NULL,NULL,'{"channel":"slack","lines":[[{"icon":"raised_hand"},{"bold":"Approval needed: Unsent"}," at ",{"code":"ask"}],["It needs 1 approval."],[{"markdown":"Restart Unsent?"}]],"broadcast":true,"mention":["S0ONCALL"]}',0);
INSERT INTO "outbox" VALUES('01a2d65a-e72a-7320-ab71-a35b66b610cc',0,'card',NULL,'#incidents','slack:#incidents',10,'pending',1798761601500.0,1798761601500.0,NULL,NULL,0,0,NULL,NULL,'{"channel":"slack","lines":[[{"bold":"Firing: Queued"},""],["Queued on some host"],["p=fix"]]}',0);
CREATE TABLE outbox_lanes (lane text primary key, epoch integer not null, sending text);
INSERT INTO "outbox_lanes" VALUES('slack:#incidents',5,'{"id":"01a2d65a-e7ea-75cd-b028-72a378b1c3ed","at":1798761602500,"channel":"#incidents","thread_ts":null,"digest":false,"announcement":false,"messages":[{"incident_id":"01a2d65a-e561-72bf-ac35-de46e6d499db","seq":0,"revision":3}]}');
CREATE TABLE pipeline_versions (name text, sha256 text, path text not null, text text not null,
      primary key (name, sha256));
INSERT INTO "pipeline_versions" VALUES('fix','90333e10bfa25c879aa74632b737a6a3c091d01733ccb6036f2717a8f470501b','/etc/tocsin/pipelines/fix.yaml','trigger:
  match:
    p: fix
steps:
  - name: triage
    executor: gateway
    executor_config:
      agent: triage
    prompt_template: What is wrong?
  - name: ask
    executor: human
    prompt_template: Restart {{ labels.alertname }}?
  - name: restart
    executor: http
    executor_config:
      method: POST
      url: ${TARGET_URL}/restart/{{ labels.alertname }}
  - name: purge
    executor: http
    executor_config:
      method: DELETE
      url: ${TARGET_URL}/purge/{{ labels.alertname }}
');
INSERT INTO "pipeline_versions" VALUES('triage','b87ba6134c2ef308bfb5e4e235044db9a329ec72b69ad158bce7b7f3de2f2723','/etc/tocsin/pipelines/triage.yaml','trigger:
  match:
    p: triage
steps:
  - name: triage
    executor: gateway
    executor_config:
      agent: triage
    prompt_template: What is wrong?
');
CREATE TABLE replicas (id text primary key, host text not null, started_at double precision not null,
      heartbeats integer not null, set_id text not null, versions text not null);
CREATE TABLE resolves (key text primary key, ended_at double precision not null, seen_at double precision not null)
      without rowid;
CREATE TABLE results (run_id text primary key, result text not null, input text, recording text);
CREATE TABLE runs (
      id text primary key, incident_id text not null, pipeline text not null, pipeline_sha256 text not null,
      status text not null, rank integer not null, started_by text not null,
      created_at double precision not null, started_at double precision, finished_at double precision,
      epoch integer not null, pokes integer not null, due_at double precision, cancellation text, activity text, verdict text, headline text, waits_for text, wait_priority integer, worker text, crashes text, clock_shift double precision not null default 0, marked text, to_mark integer not null default 0);
INSERT INTO "runs" VALUES('01a2d65a-db84-72ab-a88d-8cb7b50614a4','01a2d65a-db4c-714f-92a8-bd7ecb837df0','fix','90333e10bfa25c879aa74632b737a6a3c091d01733ccb6036f2717a8f470501b','waiting',2,'alert',1798761600000.0,1798761600000.0,NULL,2,0,NULL,NULL,'{"finished":1,"current":["ask"]}',NULL,'{"title":"Posted","severity":null}',NULL,NULL,NULL,NULL,0.0,'wrong',0);
INSERT INTO "runs" VALUES('01a2d65a-e561-72bf-ac35-e18333df01b3','01a2d65a-e561-72bf-ac35-de46e6d499db','fix','90333e10bfa25c879aa74632b737a6a3c091d01733ccb6036f2717a8f470501b','waiting',2,'alert',1798761601250.0,1798761601250.0,NULL,2,0,NULL,NULL,'{"finished":1,"current":["ask"]}',NULL,'{"title":"Unsent","severity":null}',NULL,NULL,NULL,NULL,0.0,NULL,0);
INSERT INTO "runs" VALUES('01a2d65a-e72a-7320-ab71-a56d98412fb6','01a2d65a-e72a-7320-ab71-a35b66b610cc','fix','90333e10bfa25c879aa74632b737a6a3c091d01733ccb6036f2717a8f470501b','queued',2,'alert',1798761601500.0,NULL,NULL,0,0,1798761601500.0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,0.0,NULL,0);
CREATE TABLE "schema_version" ("version" integer);
INSERT INTO "schema_version" VALUES(1);
INSERT INTO "schema_version" VALUES(2);
INSERT INTO "schema_version" VALUES(3);
INSERT INTO "schema_version" VALUES(4);
INSERT INTO "schema_version" VALUES(5);
INSERT INTO "schema_version" VALUES(6);
INSERT INTO "schema_version" VALUES(7);
INSERT INTO "schema_version" VALUES(8);
INSERT INTO "schema_version" VALUES(9);
INSERT INTO "schema_version" VALUES(10);
INSERT INTO "schema_version" VALUES(11);
INSERT INTO "schema_version" VALUES(12);
INSERT INTO "schema_version" VALUES(13);
INSERT INTO "schema_version" VALUES(14);
CREATE TABLE sessions (key text primary key, proof text not null, expires_at double precision not null);
CREATE TABLE settings (name text primary key, setting text not null);
INSERT INTO "settings" VALUES('clock','{"at":1798761600000,"stepped_ms":0,"machines":{"virtual":{"uptime_ms":1798761600000,"at":1798761600000}}}');
INSERT INTO "settings" VALUES('pipelines','{"versions":[{"name":"fix","sha256":"90333e10bfa25c879aa74632b737a6a3c091d01733ccb6036f2717a8f470501b"},{"name":"triage","sha256":"b87ba6134c2ef308bfb5e4e235044db9a329ec72b69ad158bce7b7f3de2f2723"}]}');
INSERT INTO "settings" VALUES('write_probe','{"at":1798761600000}');
INSERT INTO "settings" VALUES('paused','{"by":"operator:oncall","at":1798761601500}');
CREATE TABLE side_effects (incident_id text, identity text, run_id text, step text, target text, step_key text, sent_at double precision,
      primary key (incident_id, identity, run_id, step)) without rowid;
CREATE TABLE track_records (key text primary key, pipeline text not null, marked_at double precision not null,
      subject text not null);
INSERT INTO "track_records" VALUES('2e09d273be77bb088ead510dad8c4ac1','fix',1798761601250.0,'{"name":"triage","kind":"step","models":[],"setups":[],"prompt_key":"33c58eab4534e7bbb0e8917b47eaaceb"}');
CREATE UNIQUE INDEX one_incident_per_group on incidents (group_key, coalesce(pipeline, '')) where is_latest = 1;
CREATE INDEX incidents_by_status on incidents (status, id);
CREATE INDEX incidents_by_pipeline on incidents (pipeline, id);
CREATE INDEX incidents_by_both on incidents (pipeline, status, id);
CREATE INDEX incidents_due on incidents (due_at) where due_at is not null;
CREATE INDEX incidents_closed on incidents (closed_at) where closed_at is not null;
CREATE UNIQUE INDEX one_incident_per_alert on alerts (key) where is_latest = 1;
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
CREATE INDEX alerts_by_status on alerts (incident_id, status, rank, key);
CREATE INDEX alerts_to_check on alerts (incident_id, status, is_foreign)
      where status = 'unreported' and is_foreign = 0;
CREATE INDEX alerts_listed_elsewhere on alerts (listed_by, status) where listed_by is not null;
CREATE INDEX resolves_by_age on resolves (seen_at);
CREATE INDEX incidents_to_check on incidents (check_at) where check_at is not null;
CREATE UNIQUE INDEX one_queued_run on runs (incident_id) where status = 'queued';
CREATE INDEX incidents_critical on incidents (critical_since) where critical_since is not null;
CREATE INDEX runs_in_line on runs (waits_for, wait_priority, id) where waits_for is not null;
CREATE INDEX side_effects_by_target on side_effects (target, sent_at);
CREATE INDEX side_effects_by_step on side_effects (step_key, sent_at);
CREATE INDEX verdicts_of_record on marked_verdicts (record_key, marked_at, run_id, key, score, is_right);
CREATE INDEX verdicts_of_incident on marked_verdicts (incident_id);
CREATE INDEX track_records_of_pipeline on track_records (pipeline, marked_at);
CREATE INDEX runs_to_mark on runs (id) where to_mark = 1;
CREATE INDEX runs_to_mark_by_pipeline on runs (pipeline, id) where to_mark = 1;
CREATE INDEX incidents_by_history on incidents (history_key, id, opened_at);
COMMIT;
