-- Schema 21: an approval whose buttons are in Slack, one whose request is unsent, a queued run, a note and a pause. Never edit this.
BEGIN TRANSACTION;
CREATE TABLE alerts (
      incident_id text not null, key text not null, is_latest integer not null, status text not null,
      listed_by text, latest_start double precision, is_news integer not null, rank integer not null, alert text not null, doubted_at double precision, held_at double precision, is_foreign integer not null default 0,
      primary key (incident_id, key));
INSERT INTO "alerts" VALUES('01a2d712-66ac-7327-b02e-59e468549fca','91240799ea5378e8af4313ea079eb5bf',1,'firing',NULL,1798761600000.0,0,2,'{"fingerprint":"aa1a5f8ba6ab43b4","labels":{"alertname":"Posted","p":"fix"},"annotations":{"summary":"Posted on some host"},"starts_at":"2027-01-01T00:00:00.000Z","values":{},"links":{}}',NULL,NULL,0);
INSERT INTO "alerts" VALUES('01a2d712-685d-7278-bf03-3bbbcdc12bb8','4efb79bbbff29ad22741264df4197b27',1,'firing',NULL,1798761600000.0,0,2,'{"fingerprint":"9aed61581941e786","labels":{"alertname":"Unsent","p":"fix"},"annotations":{"summary":"Unsent on some host"},"starts_at":"2027-01-01T00:00:00.000Z","values":{},"links":{}}',NULL,NULL,0);
INSERT INTO "alerts" VALUES('01a2d712-6893-73f5-abfb-5880518b6985','dfefb6a3bc7211a15363bbffbef05bdf',1,'firing',NULL,1798761600000.0,1,2,'{"fingerprint":"216d93dc6271d52e","labels":{"alertname":"Queued","p":"fix"},"annotations":{"summary":"Queued on some host"},"starts_at":"2027-01-01T00:00:00.000Z","values":{},"links":{}}',NULL,NULL,0);
CREATE TABLE approvals (
      id text primary key, run_id text not null, incident_id text not null, pipeline text not null,
      key text not null, status text not null,
      created_at double precision not null, expires_at double precision not null, settled_at double precision,
      decision text, votes text not null, request text not null);
INSERT INTO "approvals" VALUES('01a2d712-6777-7064-bd15-40ef4437712d','01a2d712-66b3-70ed-800d-c2204cc1c30b','01a2d712-66ac-7327-b02e-59e468549fca','fix','8b6089db15631a2b4c806bfb50d63530','pending',1798761600000.0,1798763400000.0,NULL,NULL,'[]','{"approvers":["U0ANA"],"min_approvals":1,"while_firing":{"alertname":"Posted"},"previews":[{"step":"restart","executor":"http","prompt":null,"config":{"method":"POST","url":"http://ops.example.com/restart/Posted"},"host":"ops.example.com","hashes":{"/":"daf1b799729b3265b8bdb54ee667821f","TARGET_URL":"6a9feb27f2f542229a3b1d25ec209151"},"notes":[],"target":"536082d2cb3ed4d184317d4f3e8f04b7"},{"step":"purge","executor":"http","prompt":null,"config":{"method":"DELETE","url":"http://ops.example.com/purge/Posted"},"host":"ops.example.com","hashes":{"/":"7bbdefe2504f8d87d0a657701d42410d","TARGET_URL":"6a9feb27f2f542229a3b1d25ec209151"},"notes":[],"target":"b38fa349dc3a4b867782bedf07d43a93"}],"only_undoes":false,"preview":{"step":"restart","executor":"http","prompt":null,"config":{"method":"POST","url":"http://ops.example.com/restart/Posted"},"host":"ops.example.com","hashes":{"/":"daf1b799729b3265b8bdb54ee667821f","TARGET_URL":"6a9feb27f2f542229a3b1d25ec209151"},"notes":[],"target":"536082d2cb3ed4d184317d4f3e8f04b7"},"key":"approval::ask","step":"ask","prompt":"Restart Posted?","timeout_seconds":1800,"offer":{"step":"triage","round":0,"score":0.9,"summary":"looked at Posted"}}');
INSERT INTO "approvals" VALUES('01a2d712-6884-76ee-8e3d-e030c8e7f4e4','01a2d712-685e-760b-8865-f2a0399b7a7f','01a2d712-685d-7278-bf03-3bbbcdc12bb8','fix','8b6089db15631a2b4c806bfb50d63530','pending',1798761602250.0,1798763402250.0,NULL,NULL,'[]','{"approvers":["U0ANA"],"min_approvals":1,"while_firing":{"alertname":"Unsent"},"previews":[{"step":"restart","executor":"http","prompt":null,"config":{"method":"POST","url":"http://ops.example.com/restart/Unsent"},"host":"ops.example.com","hashes":{"/":"64ec58df21c8a44e603ce660fc61de32","TARGET_URL":"dcae22e627ad0458fbdbc01a5ede597a"},"notes":[],"target":"967a2d2a87b065798e45490624645ef5"},{"step":"purge","executor":"http","prompt":null,"config":{"method":"DELETE","url":"http://ops.example.com/purge/Unsent"},"host":"ops.example.com","hashes":{"/":"858d3fb4145ed91ea5f5c3ac350249d8","TARGET_URL":"dcae22e627ad0458fbdbc01a5ede597a"},"notes":[],"target":"9939a72eeb187c29962e4b52e057a7f9"}],"only_undoes":false,"preview":{"step":"restart","executor":"http","prompt":null,"config":{"method":"POST","url":"http://ops.example.com/restart/Unsent"},"host":"ops.example.com","hashes":{"/":"64ec58df21c8a44e603ce660fc61de32","TARGET_URL":"dcae22e627ad0458fbdbc01a5ede597a"},"notes":[],"target":"967a2d2a87b065798e45490624645ef5"},"key":"approval::ask","step":"ask","prompt":"Restart Unsent?","timeout_seconds":1800,"offer":{"step":"triage","round":0,"score":0.9,"summary":"looked at Unsent"}}');
CREATE TABLE audit (
      id text primary key, at double precision not null, who text, action text not null, outcome text not null,
      pipeline text, incident_id text, run_id text, count integer not null, facts text not null);
INSERT INTO "audit" VALUES('01a2ce8bd8e2-01a2d712-67e1-74b9-aeee-8939cbfed7c2',1798761601250.0,'operator:oncall','note','done','fix','01a2d712-66ac-7327-b02e-59e468549fca',NULL,1,'{"via":"api","title":"Posted","labels":{"alertname":"Posted","p":"fix"},"reason":null,"details":{"text":"Seen before."}}');
INSERT INTO "audit" VALUES('01a2ce8bd8e2-01a2d712-6805-73f6-bd83-acf03c53fb20',1798761601250.0,'operator:oncall','pause','done',NULL,NULL,NULL,1,'{"via":"api","title":null,"labels":{},"reason":null,"details":{"matchers":["service=\"billing\""],"ends_at":1801440000000,"reason":"moving"}}');
INSERT INTO "audit" VALUES('01a2ce8bddc4-01a2d712-688e-717d-8b4c-5d9b87304196',1798761602500.0,'operator:oncall','pause','done',NULL,NULL,NULL,1,'{"via":"api","title":null,"labels":{},"reason":null,"details":{}}');
CREATE TABLE daily_totals (day double precision not null, pipeline text not null, measure text not null, part text not null,
      count integer not null, sum double precision not null, primary key (day, pipeline, measure, part)) without rowid;
CREATE TABLE held_webhooks (
      outage_id text, waits_for text, key text, message text not null, primary key (outage_id, waits_for, key));
CREATE TABLE holds (incident_id text, pause_id text, primary key (incident_id, pause_id)) without rowid;
CREATE TABLE incidents (
      id text primary key, group_key text not null, pipeline text, is_latest integer not null, status text not null,
      sender text not null, source text not null, rank integer not null,
      opened_at double precision not null, last_seen_at double precision not null, closed_at double precision, told_at double precision not null,
      acknowledged_by text, acknowledged_at double precision,
      run_id text, run_unfinished integer not null, run_started_at double precision, no_run text, has_news integer not null,
      runs_today integer not null, day_started_at double precision not null,
      escalate_at double precision, escalated_unattended integer not null, due_at double precision,
      audience text not null, headline text not null, run_fell_short integer not null default 0, unreported integer not null default 0, check_at double precision, people_called integer not null default 0, critical_since double precision, page_round integer not null default 1, silence_asked_at double precision, silenced_until double precision, attention_reset_at double precision, history_key text, joined_at double precision, needs_person integer not null default 0, unindexed integer not null default 1,
      check (status <> 'open' or is_latest = 1));
INSERT INTO "incidents" VALUES('01a2d712-66ac-7327-b02e-59e468549fca','c136ebaec8023133fac5404f3c1798c6','fix',1,'open','prometheus','alertmanager',2,1798761600000.0,1798761600000.0,NULL,1798761601250.0,NULL,NULL,'01a2d712-66b3-70ed-800d-c2204cc1c30b',1,1798761600000.0,NULL,0,1,1798761600000.0,NULL,0,1798848000000.0,'{"channel":"#incidents","mention":["S0ONCALL"],"quiet":false,"mode":"live","outage":"01a2d712-66ac-7327-b02e-59e468549fca"}','{"title":"Posted","summary":"Posted on some host","severity":null,"labels":{"alertname":"Posted","p":"fix"}}',0,0,NULL,1,NULL,1,NULL,NULL,NULL,'fb6720128bd6620728ddb106ae981c7f',NULL,0,0);
INSERT INTO "incidents" VALUES('01a2d712-685d-7278-bf03-3bbbcdc12bb8','8511769c2a4da164f455b631df353bc1','fix',1,'open','prometheus','alertmanager',2,1798761602250.0,1798761602250.0,NULL,1798761602250.0,NULL,NULL,'01a2d712-685e-760b-8865-f2a0399b7a7f',1,1798761602250.0,NULL,0,1,1798761602250.0,NULL,0,1798848002250.0,'{"channel":"#incidents","mention":["S0ONCALL"],"quiet":false,"mode":"live","outage":"01a2d712-685d-7278-bf03-3bbbcdc12bb8"}','{"title":"Unsent","summary":"Unsent on some host","severity":null,"labels":{"alertname":"Unsent","p":"fix"}}',0,0,NULL,1,NULL,1,NULL,NULL,NULL,'19bb52fd73df157f36ea416430b88213',NULL,0,2);
INSERT INTO "incidents" VALUES('01a2d712-6893-73f5-abfb-5880518b6985','b77543684d7c74c4773b99ef7d9e1f68','fix',1,'open','prometheus','alertmanager',2,1798761602500.0,1798761602500.0,NULL,1798761602500.0,NULL,NULL,'01a2d712-6893-73f5-abfb-5d6bf514320b',1,NULL,NULL,0,1,1798761602500.0,NULL,0,1798848002500.0,'{"channel":"#incidents","mention":["S0ONCALL"],"quiet":false,"mode":"live","outage":"01a2d712-6893-73f5-abfb-5880518b6985"}','{"title":"Queued","summary":"Queued on some host","severity":null,"labels":{"alertname":"Queued","p":"fix"}}',0,0,NULL,0,NULL,1,NULL,NULL,NULL,'ca4753754c1575e7392c56e05d38bb79',NULL,0,2);
CREATE TABLE journal (run_id text, key text, value text not null, primary key (run_id, key)) without rowid;
INSERT INTO "journal" VALUES('01a2d712-66b3-70ed-800d-c2204cc1c30b','"call-1::triage"','{"n":1,"at":1798761600000,"value":{"is":"output","output":{"confidence":0.9,"summary":"looked at Posted"},"tookMs":0}}');
INSERT INTO "journal" VALUES('01a2d712-66b3-70ed-800d-c2204cc1c30b','"terms:approval::ask"','{"n":2,"at":1798761600000,"value":{"is":"terms","approvers":null,"min_approvals":1,"on_reject":"abort","while_firing":{"alertname":"Posted"},"previews":[{"step":"restart","executor":"http","prompt":null,"config":{"method":"POST","url":"http://ops.example.com/restart/Posted"},"host":"ops.example.com","hashes":{"/":"daf1b799729b3265b8bdb54ee667821f","TARGET_URL":"6a9feb27f2f542229a3b1d25ec209151"},"notes":[],"target":"536082d2cb3ed4d184317d4f3e8f04b7"},{"step":"purge","executor":"http","prompt":null,"config":{"method":"DELETE","url":"http://ops.example.com/purge/Posted"},"host":"ops.example.com","hashes":{"/":"7bbdefe2504f8d87d0a657701d42410d","TARGET_URL":"6a9feb27f2f542229a3b1d25ec209151"},"notes":[],"target":"b38fa349dc3a4b867782bedf07d43a93"}],"only_undoes":false,"guardsSideEffects":true}}');
INSERT INTO "journal" VALUES('01a2d712-66b3-70ed-800d-c2204cc1c30b','null','{"id":"01a2d712-66b3-70ed-800d-c2204cc1c30b","incident_id":"01a2d712-66ac-7327-b02e-59e468549fca","started_by":"alert","started_at":1798761600000,"mode":"live","source":"alertmanager","alerts":[{"fingerprint":"aa1a5f8ba6ab43b4","labels":{"alertname":"Posted","p":"fix"},"annotations":{"summary":"Posted on some host"},"starts_at":"2027-01-01T00:00:00.000Z","values":{},"links":{}}],"lead":0,"related":[]}');
INSERT INTO "journal" VALUES('01a2d712-685e-760b-8865-f2a0399b7a7f','"call-1::triage"','{"n":1,"at":1798761602250,"value":{"is":"output","output":{"confidence":0.9,"summary":"looked at Unsent"},"tookMs":0}}');
INSERT INTO "journal" VALUES('01a2d712-685e-760b-8865-f2a0399b7a7f','"terms:approval::ask"','{"n":2,"at":1798761602250,"value":{"is":"terms","approvers":null,"min_approvals":1,"on_reject":"abort","while_firing":{"alertname":"Unsent"},"previews":[{"step":"restart","executor":"http","prompt":null,"config":{"method":"POST","url":"http://ops.example.com/restart/Unsent"},"host":"ops.example.com","hashes":{"/":"64ec58df21c8a44e603ce660fc61de32","TARGET_URL":"dcae22e627ad0458fbdbc01a5ede597a"},"notes":[],"target":"967a2d2a87b065798e45490624645ef5"},{"step":"purge","executor":"http","prompt":null,"config":{"method":"DELETE","url":"http://ops.example.com/purge/Unsent"},"host":"ops.example.com","hashes":{"/":"858d3fb4145ed91ea5f5c3ac350249d8","TARGET_URL":"dcae22e627ad0458fbdbc01a5ede597a"},"notes":[],"target":"9939a72eeb187c29962e4b52e057a7f9"}],"only_undoes":false,"guardsSideEffects":true}}');
INSERT INTO "journal" VALUES('01a2d712-685e-760b-8865-f2a0399b7a7f','null','{"id":"01a2d712-685e-760b-8865-f2a0399b7a7f","incident_id":"01a2d712-685d-7278-bf03-3bbbcdc12bb8","started_by":"alert","started_at":1798761602250,"mode":"live","source":"alertmanager","alerts":[{"fingerprint":"9aed61581941e786","labels":{"alertname":"Unsent","p":"fix"},"annotations":{"summary":"Unsent on some host"},"starts_at":"2027-01-01T00:00:00.000Z","values":{},"links":{}}],"lead":0,"related":[]}');
CREATE TABLE limit_refusals (key text primary key, told_at double precision not null);
CREATE TABLE marked_verdicts (
      run_id text not null, key text not null, incident_id text not null, record_key text not null,
      score double precision not null, is_right integer not null, marked_at double precision not null,
      answer text not null, marks text not null, primary key (run_id, key));
CREATE TABLE marks_by_day (day double precision not null, pipeline text not null,
      right_runs integer not null, wrong_runs integer not null, primary key (day, pipeline)) without rowid;
CREATE TABLE outage_members (
      incident_id text primary key, outage_id text not null, began_at double precision not null,
      state integer not null, rank integer not null, team text not null, revision integer not null, card text);
INSERT INTO "outage_members" VALUES('01a2d712-66ac-7327-b02e-59e468549fca','01a2d712-66ac-7327-b02e-59e468549fca',1798761600000.0,0,2,'0b8d26a4166f7d9fd20a3d3d20f80c46',1,'01a2d712-66ac-7327-b02e-59e468549fca');
INSERT INTO "outage_members" VALUES('01a2d712-685d-7278-bf03-3bbbcdc12bb8','01a2d712-685d-7278-bf03-3bbbcdc12bb8',1798761600000.0,0,2,'0b8d26a4166f7d9fd20a3d3d20f80c46',1,'01a2d712-685d-7278-bf03-3bbbcdc12bb8');
INSERT INTO "outage_members" VALUES('01a2d712-6893-73f5-abfb-5880518b6985','01a2d712-6893-73f5-abfb-5880518b6985',1798761600000.0,0,2,'0b8d26a4166f7d9fd20a3d3d20f80c46',1,'01a2d712-6893-73f5-abfb-5880518b6985');
CREATE TABLE outage_pages (
      outage_id text, page_key text, pager text, team text,
      rank integer not null, paged_at double precision not null, acknowledged integer not null,
      primary key (outage_id, page_key, pager, team)) without rowid;
CREATE TABLE outages (
      id text primary key, key text, joins_until double precision not null, closed_at double precision,
      size integer not null, open_count integer not null, revision integer not null,
      reopened_revision integer not null, page_round integer not null,
      labels text not null, cards text not null, calls text not null);
INSERT INTO "outages" VALUES('01a2d712-66ac-7327-b02e-59e468549fca','aa4ef796c9a73fe4648cc6c60e731722',1798761900000.0,NULL,1,1,1,0,1,'{"alertname":"Posted"}','[{"room":"incidents","incident":"01a2d712-66ac-7327-b02e-59e468549fca","channel":"#incidents"}]','[]');
INSERT INTO "outages" VALUES('01a2d712-685d-7278-bf03-3bbbcdc12bb8','8bcd66d7e0f96cf6943b6488af87d933',1798761902250.0,NULL,1,1,1,0,1,'{"alertname":"Unsent"}','[{"room":"incidents","incident":"01a2d712-685d-7278-bf03-3bbbcdc12bb8","channel":"#incidents"}]','[]');
INSERT INTO "outages" VALUES('01a2d712-6893-73f5-abfb-5880518b6985','cd9b1d27165dc0b52e4ea66fe674f6e9',1798761902500.0,NULL,1,1,1,0,1,'{"alertname":"Queued"}','[{"room":"incidents","incident":"01a2d712-6893-73f5-abfb-5880518b6985","channel":"#incidents"}]','[]');
CREATE TABLE outbox (
      incident_id text not null, seq integer not null, kind text not null, subject text,
      destination text not null, lane text not null, priority integer not null, status text not null,
      created_at double precision not null, due_at double precision, alarm_at double precision, delivered_at double precision,
      revision integer not null, attempts integer not null, place text, problem text, content text not null, announced integer not null default 0,
      primary key (incident_id, seq));
INSERT INTO "outbox" VALUES('01a2d712-66ac-7327-b02e-59e468549fca',0,'card',NULL,'#incidents','edits',10,'delivered',1798761600000.0,NULL,NULL,1798761600000.0,6,3,'{"channel":"C01","ts":"1798761600.000001"}',NULL,'{"channel":"slack","lines":[[{"bold":"Firing: Posted"},""],["Posted on some host"],["p=fix"]]}',0);
INSERT INTO "outbox" VALUES('01a2d712-66ac-7327-b02e-59e468549fca',1,'approval','01a2d712-6777-7064-bd15-40ef4437712d','#incidents','edits',0,'delivered',1798761600000.0,NULL,NULL,1798761601000.0,0,0,'{"channel":"C01","ts":"1798761601.000002"}',NULL,'{"channel":"slack","lines":[[{"icon":"raised_hand"},{"bold":"Approval needed: Posted"}," at ",{"code":"ask"}],["It needs 1 approval."],[{"markdown":"Restart Posted?"}]],"broadcast":true,"mention":["S0ONCALL"]}',0);
INSERT INTO "outbox" VALUES('01a2d712-66ac-7327-b02e-59e468549fca',2,'acted',NULL,'#incidents','edits',14,'delivered',1798761601250.0,NULL,NULL,1798761602000.0,0,0,'{"channel":"C01","ts":"1798761602.000003"}',NULL,'{"channel":"slack","lines":[["Note by ",{"person":"operator:oncall"},": Seen before."]],"broadcast":false,"mention":[]}',0);
INSERT INTO "outbox" VALUES('01a2d712-685d-7278-bf03-3bbbcdc12bb8',0,'card',NULL,'#incidents','slack:#incidents',10,'pending',1798761602250.0,1798761602250.0,NULL,NULL,5,0,NULL,'{"error":"Slack: HTTP 503"}','{"channel":"slack","lines":[[{"bold":"Firing: Unsent"},""],["Unsent on some host"],["p=fix"]]}',0);
INSERT INTO "outbox" VALUES('01a2d712-685d-7278-bf03-3bbbcdc12bb8',1,'approval','01a2d712-6884-76ee-8e3d-e030c8e7f4e4','#incidents','slack:#incidents',0,'pending',1798761602250.0,1798761602250.0,1798761902250.0,NULL,0,0,NULL,NULL,'{"channel":"slack","lines":[[{"icon":"raised_hand"},{"bold":"Approval needed: Unsent"}," at ",{"code":"ask"}],["It needs 1 approval."],[{"markdown":"Restart Unsent?"}]],"broadcast":true,"mention":["S0ONCALL"]}',0);
INSERT INTO "outbox" VALUES('01a2d712-6893-73f5-abfb-5880518b6985',0,'card',NULL,'#incidents','slack:#incidents',10,'pending',1798761602500.0,1798761602500.0,NULL,NULL,1,0,NULL,NULL,'{"channel":"slack","lines":[[{"bold":"Firing: Queued"},""],["Queued on some host"],["p=fix"]]}',0);
CREATE TABLE outbox_lanes (lane text primary key, epoch integer not null, sending text);
INSERT INTO "outbox_lanes" VALUES('slack:#incidents',7,'{"id":"01a2d712-68a1-74d5-b07a-3976fb16fe1a","at":1798761603500,"channel":"#incidents","thread_ts":null,"digest":false,"announcement":false,"messages":[{"incident_id":"01a2d712-685d-7278-bf03-3bbbcdc12bb8","seq":0,"revision":5}]}');
CREATE TABLE pauses (
      id text primary key, pipeline text, starts_at double precision not null, ends_at double precision, lifted_at double precision,
      matchers text not null, origin text not null);
INSERT INTO "pauses" VALUES('01a2d712-6804-75ef-8b3f-500be9014eda',NULL,1798761601250.0,1801440000000.0,NULL,'["service=\"billing\""]','{"by":"operator:oncall","reason":"moving"}');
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
CREATE TABLE remarks (
      id text primary key, incident_id text not null, key text not null, kind text not null,
      created_at double precision not null, said text not null, attempts integer not null, answer text);
INSERT INTO "remarks" VALUES('01a2d712-67df-77ec-9f11-aa31f5eaeec9','01a2d712-66ac-7327-b02e-59e468549fca','01a2d712-67df-77ec-9f11-aa31f5eaeec9','note',1798761601250.0,'{"by":"operator:oncall","text":"Seen before."}',0,NULL);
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
INSERT INTO "runs" VALUES('01a2d712-66b3-70ed-800d-c2204cc1c30b','01a2d712-66ac-7327-b02e-59e468549fca','fix','90333e10bfa25c879aa74632b737a6a3c091d01733ccb6036f2717a8f470501b','waiting',2,'alert',1798761600000.0,1798761600000.0,NULL,2,0,NULL,NULL,'{"answer":{"summary":"looked at Posted","score":0.9},"finished":1,"current":["ask"]}',NULL,'{"title":"Posted","severity":null}',NULL,NULL,NULL,NULL,0.0,NULL,0);
INSERT INTO "runs" VALUES('01a2d712-685e-760b-8865-f2a0399b7a7f','01a2d712-685d-7278-bf03-3bbbcdc12bb8','fix','90333e10bfa25c879aa74632b737a6a3c091d01733ccb6036f2717a8f470501b','waiting',2,'alert',1798761602250.0,1798761602250.0,NULL,2,0,NULL,NULL,'{"answer":{"summary":"looked at Unsent","score":0.9},"finished":1,"current":["ask"]}',NULL,'{"title":"Unsent","severity":null}',NULL,NULL,NULL,NULL,0.0,NULL,0);
INSERT INTO "runs" VALUES('01a2d712-6893-73f5-abfb-5d6bf514320b','01a2d712-6893-73f5-abfb-5880518b6985','fix','90333e10bfa25c879aa74632b737a6a3c091d01733ccb6036f2717a8f470501b','queued',2,'alert',1798761602500.0,NULL,NULL,0,0,1798761602500.0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,0.0,NULL,0);
CREATE TABLE schedules (
      pipeline text primary key, rule text not null, sha256 text not null,
      planned_at double precision not null, next_at double precision not null, last_at double precision, incident_id text, run_id text);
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
INSERT INTO "schema_version" VALUES(15);
INSERT INTO "schema_version" VALUES(16);
INSERT INTO "schema_version" VALUES(17);
INSERT INTO "schema_version" VALUES(18);
INSERT INTO "schema_version" VALUES(19);
INSERT INTO "schema_version" VALUES(20);
INSERT INTO "schema_version" VALUES(21);
CREATE TABLE search_places (
      key text primary key, id text not null, incident_id text not null, at double precision not null) without rowid;
INSERT INTO "search_places" VALUES('1:0','01a2d712-66ac-7327-b02e-59e468549fca','01a2d712-66ac-7327-b02e-59e468549fca',1798761600000.0);
INSERT INTO "search_places" VALUES('1:4096','01a2d712-66b3-70ed-800d-c2204cc1c30b','01a2d712-66ac-7327-b02e-59e468549fca',1798761600000.0);
CREATE TABLE search_removed (id text primary key) without rowid;
CREATE TABLE search_segments (
      id integer primary key, revision integer not null, slots integer not null, alerts integer not null,
      masked_by text not null, bounds text not null);
INSERT INTO "search_segments" VALUES(1,1,1,1,'eeb3ff','{"incidents":{"ids":["01a2d712-66ac-7327-b02e-59e468549fca","01a2d712-66ac-7327-b02e-59e468549fca"],"times":[1798761600000,1798761600000]},"runs":{"ids":["01a2d712-66b3-70ed-800d-c2204cc1c30b","01a2d712-66b3-70ed-800d-c2204cc1c30b"],"times":[1798761600000,1798761600000]}}');
CREATE TABLE search_shards (key text not null, part integer not null, terms text not null, units text not null,
      primary key (key, part));
INSERT INTO "search_shards" VALUES('1:s',0,'["open"]','[[0]]');
INSERT INTO "search_shards" VALUES('1:p',1,'["fix"]','[[0]]');
INSERT INTO "search_shards" VALUES('1:w',2,'["FIX","POSTED","ON","SOME","HOST"]','[[0],[0],[0],[0],[0]]');
INSERT INTO "search_shards" VALUES('1:rs',3,'["unfinished"]','[[4096]]');
INSERT INTO "search_shards" VALUES('1:k',4,'["2"]','[[4096]]');
INSERT INTO "search_shards" VALUES('1:09c1a547d2666ec2c96885cdf660607c',5,'["Posted"]','[[4096]]');
INSERT INTO "search_shards" VALUES('1:1fb680aa1ed965bc09f024abd808fad4',6,'["fix"]','[[4096]]');
CREATE TABLE sessions (key text primary key, proof text not null, expires_at double precision not null, holder text, credential_hash text, account text);
CREATE TABLE settings (name text primary key, setting text not null);
INSERT INTO "settings" VALUES('clock','{"at":1798761600000,"stepped_ms":0,"machines":{"virtual":{"uptime_ms":1798761600000,"at":1798761600000}}}');
INSERT INTO "settings" VALUES('pipelines','{"versions":[{"name":"fix","sha256":"90333e10bfa25c879aa74632b737a6a3c091d01733ccb6036f2717a8f470501b"},{"name":"triage","sha256":"b87ba6134c2ef308bfb5e4e235044db9a329ec72b69ad158bce7b7f3de2f2723"}]}');
INSERT INTO "settings" VALUES('write_probe','{"at":1798761600000}');
INSERT INTO "settings" VALUES('paused','{"by":"operator:oncall","at":1798761602500}');
CREATE TABLE side_effects (incident_id text, identity text, run_id text, step text, target text, step_key text, sent_at double precision,
      primary key (incident_id, identity, run_id, step)) without rowid;
CREATE TABLE track_records (key text primary key, pipeline text not null, marked_at double precision not null,
      subject text not null);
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
CREATE UNIQUE INDEX remarks_by_key on remarks (key);
CREATE INDEX remarks_of_incident on remarks (incident_id, id);
CREATE INDEX waiting_questions on remarks (id) where kind = 'question' and answer is null;
CREATE INDEX cards_by_place on outbox (place) where seq = 0 and place is not null;
CREATE INDEX audit_by_who on audit (who, id) where who is not null;
CREATE INDEX audit_by_action on audit (action, id) where action is not null;
CREATE INDEX audit_by_outcome on audit (outcome, id) where outcome is not null;
CREATE INDEX audit_by_pipeline on audit (pipeline, id) where pipeline is not null;
CREATE INDEX audit_by_incident_id on audit (incident_id, id) where incident_id is not null;
CREATE INDEX audit_by_run_id on audit (run_id, id) where run_id is not null;
CREATE INDEX holds_of_pause on holds (pause_id);
CREATE INDEX incidents_unattended on incidents (rank, id desc) where needs_person = 1;
CREATE UNIQUE INDEX one_outage_per_key on outages (key) where key is not null;
CREATE INDEX members_in_order on outage_members (outage_id, began_at, incident_id);
CREATE INDEX members_by_urgency on outage_members (outage_id, state, rank, began_at);
CREATE INDEX members_of_card on outage_members (card, state, rank, began_at);
CREATE INDEX outbox_unsent_pages on outbox (subject) where subject is not null and status = 'pending';
CREATE INDEX incidents_unindexed on incidents (id) where unindexed > 0;
CREATE INDEX search_places_of_incident on search_places (incident_id);
COMMIT;
