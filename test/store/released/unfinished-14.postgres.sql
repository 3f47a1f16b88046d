-- Schema 14: an approval whose buttons are in Slack and whose verdict is marked, one whose request is unsent, and a queued run. Never edit this.

CREATE TABLE public.alerts (
    incident_id text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    is_latest integer NOT NULL,
    status text NOT NULL,
    listed_by text COLLATE pg_catalog."C",
    latest_start double precision,
    is_news integer NOT NULL,
    rank integer NOT NULL,
    alert text NOT NULL,
    doubted_at double precision,
    held_at double precision,
    is_foreign integer DEFAULT 0 NOT NULL
);
CREATE TABLE public.approvals (
    id text NOT NULL COLLATE pg_catalog."C",
    run_id text NOT NULL COLLATE pg_catalog."C",
    incident_id text NOT NULL COLLATE pg_catalog."C",
    pipeline text NOT NULL,
    key text NOT NULL COLLATE pg_catalog."C",
    status text NOT NULL,
    created_at double precision NOT NULL,
    expires_at double precision NOT NULL,
    settled_at double precision,
    decision text,
    votes text NOT NULL,
    request text NOT NULL
);
CREATE TABLE public.daily_totals (
    day double precision NOT NULL,
    pipeline text NOT NULL,
    measure text NOT NULL COLLATE pg_catalog."C",
    part text NOT NULL COLLATE pg_catalog."C",
    count integer NOT NULL,
    sum double precision NOT NULL
);
CREATE TABLE public.incidents (
    id text NOT NULL COLLATE pg_catalog."C",
    group_key text NOT NULL COLLATE pg_catalog."C",
    pipeline text,
    is_latest integer NOT NULL,
    status text NOT NULL,
    sender text NOT NULL,
    source text NOT NULL,
    rank integer NOT NULL,
    opened_at double precision NOT NULL,
    last_seen_at double precision NOT NULL,
    closed_at double precision,
    told_at double precision NOT NULL,
    acknowledged_by text,
    acknowledged_at double precision,
    run_id text COLLATE pg_catalog."C",
    run_unfinished integer NOT NULL,
    run_started_at double precision,
    no_run text,
    has_news integer NOT NULL,
    runs_today integer NOT NULL,
    day_started_at double precision NOT NULL,
    escalate_at double precision,
    escalated_unattended integer NOT NULL,
    due_at double precision,
    audience text NOT NULL,
    headline text NOT NULL,
    run_fell_short integer DEFAULT 0 NOT NULL,
    unreported integer DEFAULT 0 NOT NULL,
    check_at double precision,
    people_called integer DEFAULT 0 NOT NULL,
    critical_since double precision,
    page_round integer DEFAULT 1 NOT NULL,
    silence_asked_at double precision,
    silenced_until double precision,
    attention_reset_at double precision,
    history_key text COLLATE pg_catalog."C",
    CONSTRAINT incidents_check CHECK (((status <> 'open'::text) OR (is_latest = 1)))
);
CREATE TABLE public.journal (
    run_id text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    value text NOT NULL
);
CREATE TABLE public.limit_refusals (
    key text NOT NULL COLLATE pg_catalog."C",
    told_at double precision NOT NULL
);
CREATE TABLE public.marked_verdicts (
    run_id text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    incident_id text NOT NULL COLLATE pg_catalog."C",
    record_key text NOT NULL COLLATE pg_catalog."C",
    score double precision NOT NULL,
    is_right integer NOT NULL,
    marked_at double precision NOT NULL,
    answer text NOT NULL,
    marks text NOT NULL
);
CREATE TABLE public.marks_by_day (
    day double precision NOT NULL,
    pipeline text NOT NULL,
    right_runs integer NOT NULL,
    wrong_runs integer NOT NULL
);
CREATE TABLE public.outbox (
    incident_id text NOT NULL COLLATE pg_catalog."C",
    seq integer NOT NULL,
    kind text NOT NULL,
    subject text COLLATE pg_catalog."C",
    destination text NOT NULL,
    lane text NOT NULL COLLATE pg_catalog."C",
    priority integer NOT NULL,
    status text NOT NULL,
    created_at double precision NOT NULL,
    due_at double precision,
    alarm_at double precision,
    delivered_at double precision,
    revision integer NOT NULL,
    attempts integer NOT NULL,
    place text,
    problem text,
    content text NOT NULL,
    announced integer DEFAULT 0 NOT NULL
);
CREATE TABLE public.outbox_lanes (
    lane text NOT NULL COLLATE pg_catalog."C",
    epoch integer NOT NULL,
    sending text
);
CREATE TABLE public.pipeline_versions (
    name text NOT NULL,
    sha256 text NOT NULL,
    path text NOT NULL,
    text text NOT NULL
);
CREATE TABLE public.replicas (
    id text NOT NULL COLLATE pg_catalog."C",
    host text NOT NULL,
    started_at double precision NOT NULL,
    heartbeats integer NOT NULL,
    set_id text NOT NULL,
    versions text NOT NULL
);
CREATE TABLE public.resolves (
    key text NOT NULL COLLATE pg_catalog."C",
    ended_at double precision NOT NULL,
    seen_at double precision NOT NULL
);
CREATE TABLE public.results (
    run_id text NOT NULL COLLATE pg_catalog."C",
    result text NOT NULL,
    input text,
    recording text
);
CREATE TABLE public.runs (
    id text NOT NULL COLLATE pg_catalog."C",
    incident_id text NOT NULL COLLATE pg_catalog."C",
    pipeline text NOT NULL,
    pipeline_sha256 text NOT NULL,
    status text NOT NULL,
    rank integer NOT NULL,
    started_by text NOT NULL,
    created_at double precision NOT NULL,
    started_at double precision,
    finished_at double precision,
    epoch integer NOT NULL,
    pokes integer NOT NULL,
    due_at double precision,
    cancellation text,
    activity text,
    verdict text,
    headline text,
    waits_for text COLLATE pg_catalog."C",
    wait_priority integer,
    worker text,
    crashes text,
    clock_shift double precision DEFAULT 0 NOT NULL,
    marked text,
    to_mark integer DEFAULT 0 NOT NULL
);
CREATE TABLE public.schema_version (
    version integer
);
CREATE TABLE public.sessions (
    key text NOT NULL COLLATE pg_catalog."C",
    proof text NOT NULL,
    expires_at double precision NOT NULL
);
CREATE TABLE public.settings (
    name text NOT NULL,
    setting text NOT NULL
);
CREATE TABLE public.side_effects (
    incident_id text NOT NULL COLLATE pg_catalog."C",
    identity text NOT NULL COLLATE pg_catalog."C",
    run_id text NOT NULL COLLATE pg_catalog."C",
    step text NOT NULL COLLATE pg_catalog."C",
    target text COLLATE pg_catalog."C",
    step_key text COLLATE pg_catalog."C",
    sent_at double precision
);
CREATE TABLE public.track_records (
    key text NOT NULL COLLATE pg_catalog."C",
    pipeline text NOT NULL,
    marked_at double precision NOT NULL,
    subject text NOT NULL
);
INSERT INTO public.alerts VALUES ('01a2d65b-1d71-7639-b635-e053198f57a8', '91240799ea5378e8af4313ea079eb5bf', 1, 'firing', NULL, 1798761600000, 0, 2, '{"fingerprint":"aa1a5f8ba6ab43b4","labels":{"alertname":"Posted","p":"fix"},"annotations":{"summary":"Posted on some host"},"starts_at":"2027-01-01T00:00:00.000Z","values":{},"links":{}}', NULL, NULL, 0);
INSERT INTO public.alerts VALUES ('01a2d65b-2416-7468-baf5-271ac7e71175', '4efb79bbbff29ad22741264df4197b27', 1, 'firing', NULL, 1798761600000, 0, 2, '{"fingerprint":"9aed61581941e786","labels":{"alertname":"Unsent","p":"fix"},"annotations":{"summary":"Unsent on some host"},"starts_at":"2027-01-01T00:00:00.000Z","values":{},"links":{}}', NULL, NULL, 0);
INSERT INTO public.alerts VALUES ('01a2d65b-286c-748b-851a-1d32238d49b0', 'dfefb6a3bc7211a15363bbffbef05bdf', 1, 'firing', NULL, 1798761600000, 1, 2, '{"fingerprint":"216d93dc6271d52e","labels":{"alertname":"Queued","p":"fix"},"annotations":{"summary":"Queued on some host"},"starts_at":"2027-01-01T00:00:00.000Z","values":{},"links":{}}', NULL, NULL, 0);
INSERT INTO public.approvals VALUES ('01a2d65b-1f55-700c-b18d-c50ac4f74ed6', '01a2d65b-1d72-775f-8059-9c473c2d727c', '01a2d65b-1d71-7639-b635-e053198f57a8', 'fix', '8b6089db15631a2b4c806bfb50d63530', 'pending', 1798761600500, 1798763400500, NULL, NULL, '[]', '{"approvers":["U0ANA"],"min_approvals":1,"while_firing":{"alertname":"Posted"},"previews":[{"step":"restart","executor":"http","prompt":null,"config":{"method":"POST","url":"http://ops.example.com/restart/Posted"},"host":"ops.example.com","hashes":{"/":"1176e134e81c74b62ba069404caf588b","TARGET_URL":"963db1047aaa88af384c1d9ea0664412"},"notes":[],"target":"536082d2cb3ed4d184317d4f3e8f04b7"},{"step":"purge","executor":"http","prompt":null,"config":{"method":"DELETE","url":"http://ops.example.com/purge/Posted"},"host":"ops.example.com","hashes":{"/":"492d85bf6d6baf221000745b1a823630","TARGET_URL":"963db1047aaa88af384c1d9ea0664412"},"notes":[],"target":"b38fa349dc3a4b867782bedf07d43a93"}],"only_undoes":false,"preview":{"step":"restart","executor":"http","prompt":null,"config":{"method":"POST","url":"http://ops.example.com/restart/Posted"},"host":"ops.example.com","hashes":{"/":"1176e134e81c74b62ba069404caf588b","TARGET_URL":"963db1047aaa88af384c1d9ea0664412"},"notes":[],"target":"536082d2cb3ed4d184317d4f3e8f04b7"},"key":"approval::ask","step":"ask","prompt":"Restart Posted?","timeout_seconds":1800,"offer":{"step":"triage","round":0,"score":0.9,"summary":"looked at Posted"}}');
INSERT INTO public.approvals VALUES ('01a2d65b-2667-721f-81e4-ac749050e690', '01a2d65b-2417-70c4-8164-b61421aa7c30', '01a2d65b-2416-7468-baf5-271ac7e71175', 'fix', '8b6089db15631a2b4c806bfb50d63530', 'pending', 1798761603000, 1798763403000, NULL, NULL, '[]', '{"approvers":["U0ANA"],"min_approvals":1,"while_firing":{"alertname":"Unsent"},"previews":[{"step":"restart","executor":"http","prompt":null,"config":{"method":"POST","url":"http://ops.example.com/restart/Unsent"},"host":"ops.example.com","hashes":{"/":"b72feb353abb4cea15e11f25612c3bb6","TARGET_URL":"5dc6920bf6a0c89e2a43661bce16ecc9"},"notes":[],"target":"967a2d2a87b065798e45490624645ef5"},{"step":"purge","executor":"http","prompt":null,"config":{"method":"DELETE","url":"http://ops.example.com/purge/Unsent"},"host":"ops.example.com","hashes":{"/":"bc2c658da77447260cb9c0285d8be1d8","TARGET_URL":"5dc6920bf6a0c89e2a43661bce16ecc9"},"notes":[],"target":"9939a72eeb187c29962e4b52e057a7f9"}],"only_undoes":false,"preview":{"step":"restart","executor":"http","prompt":null,"config":{"method":"POST","url":"http://ops.example.com/restart/Unsent"},"host":"ops.example.com","hashes":{"/":"b72feb353abb4cea15e11f25612c3bb6","TARGET_URL":"5dc6920bf6a0c89e2a43661bce16ecc9"},"notes":[],"target":"967a2d2a87b065798e45490624645ef5"},"key":"approval::ask","step":"ask","prompt":"Restart Unsent?","timeout_seconds":1800,"offer":{"step":"triage","round":0,"score":0.9,"summary":"looked at Unsent","alike":{"marks":1,"right":0}}}');
INSERT INTO public.incidents VALUES ('01a2d65b-1d71-7639-b635-e053198f57a8', 'c136ebaec8023133fac5404f3c1798c6', 'fix', 1, 'open', 'prometheus', 'alertmanager', 2, 1798761600000, 1798761600000, NULL, 1798761600500, NULL, NULL, '01a2d65b-1d72-775f-8059-9c473c2d727c', 1, 1798761600250, NULL, 0, 1, 1798761600000, NULL, 0, 1798848000000, '{"channel":"#incidents","mention":["S0ONCALL"],"quiet":false,"mode":"live"}', '{"title":"Posted","summary":"Posted on some host","severity":null,"labels":{"alertname":"Posted","p":"fix"}}', 0, 0, NULL, 1, NULL, 1, NULL, NULL, NULL, 'fb6720128bd6620728ddb106ae981c7f');
INSERT INTO public.incidents VALUES ('01a2d65b-2416-7468-baf5-271ac7e71175', '8511769c2a4da164f455b631df353bc1', 'fix', 1, 'open', 'prometheus', 'alertmanager', 2, 1798761602250, 1798761602250, NULL, 1798761603000, NULL, NULL, '01a2d65b-2417-70c4-8164-b61421aa7c30', 1, 1798761602250, NULL, 0, 1, 1798761602250, NULL, 0, 1798848002250, '{"channel":"#incidents","mention":["S0ONCALL"],"quiet":false,"mode":"live"}', '{"title":"Unsent","summary":"Unsent on some host","severity":null,"labels":{"alertname":"Unsent","p":"fix"}}', 0, 0, NULL, 1, NULL, 1, NULL, NULL, NULL, '19bb52fd73df157f36ea416430b88213');
INSERT INTO public.incidents VALUES ('01a2d65b-286c-748b-851a-1d32238d49b0', 'b77543684d7c74c4773b99ef7d9e1f68', 'fix', 1, 'open', 'prometheus', 'alertmanager', 2, 1798761604250, 1798761604250, NULL, 1798761604250, NULL, NULL, '01a2d65b-286d-7277-b05e-a14e208414db', 1, NULL, NULL, 0, 1, 1798761604250, NULL, 0, 1798848004250, '{"channel":"#incidents","mention":["S0ONCALL"],"quiet":false,"mode":"live"}', '{"title":"Queued","summary":"Queued on some host","severity":null,"labels":{"alertname":"Queued","p":"fix"}}', 0, 0, NULL, 0, NULL, 1, NULL, NULL, NULL, 'ca4753754c1575e7392c56e05d38bb79');
INSERT INTO public.journal VALUES ('01a2d65b-1d72-775f-8059-9c473c2d727c', 'null', '{"id":"01a2d65b-1d72-775f-8059-9c473c2d727c","incident_id":"01a2d65b-1d71-7639-b635-e053198f57a8","started_by":"alert","started_at":1798761600250,"mode":"live","source":"alertmanager","alerts":[{"fingerprint":"aa1a5f8ba6ab43b4","labels":{"alertname":"Posted","p":"fix"},"annotations":{"summary":"Posted on some host"},"starts_at":"2027-01-01T00:00:00.000Z","values":{},"links":{}}],"lead":0}');
INSERT INTO public.journal VALUES ('01a2d65b-1d72-775f-8059-9c473c2d727c', '"call-1::triage"', '{"n":1,"at":1798761600500,"value":{"is":"output","output":{"confidence":0.9,"summary":"looked at Posted"},"tookMs":0}}');
INSERT INTO public.journal VALUES ('01a2d65b-1d72-775f-8059-9c473c2d727c', '"terms:approval::ask"', '{"n":2,"at":1798761600500,"value":{"is":"terms","approvers":null,"min_approvals":1,"on_reject":"abort","while_firing":{"alertname":"Posted"},"previews":[{"step":"restart","executor":"http","prompt":null,"config":{"method":"POST","url":"http://ops.example.com/restart/Posted"},"host":"ops.example.com","hashes":{"/":"1176e134e81c74b62ba069404caf588b","TARGET_URL":"963db1047aaa88af384c1d9ea0664412"},"notes":[],"target":"536082d2cb3ed4d184317d4f3e8f04b7"},{"step":"purge","executor":"http","prompt":null,"config":{"method":"DELETE","url":"http://ops.example.com/purge/Posted"},"host":"ops.example.com","hashes":{"/":"492d85bf6d6baf221000745b1a823630","TARGET_URL":"963db1047aaa88af384c1d9ea0664412"},"notes":[],"target":"b38fa349dc3a4b867782bedf07d43a93"}],"only_undoes":false,"guardsSideEffects":true}}');
INSERT INTO public.journal VALUES ('01a2d65b-2417-70c4-8164-b61421aa7c30', 'null', '{"id":"01a2d65b-2417-70c4-8164-b61421aa7c30","incident_id":"01a2d65b-2416-7468-baf5-271ac7e71175","started_by":"alert","started_at":1798761602250,"mode":"live","source":"alertmanager","alerts":[{"fingerprint":"9aed61581941e786","labels":{"alertname":"Unsent","p":"fix"},"annotations":{"summary":"Unsent on some host"},"starts_at":"2027-01-01T00:00:00.000Z","values":{},"links":{}}],"lead":0}');
INSERT INTO public.journal VALUES ('01a2d65b-2417-70c4-8164-b61421aa7c30', '"call-1::triage"', '{"n":1,"at":1798761602750,"value":{"is":"output","output":{"confidence":0.9,"summary":"looked at Unsent"},"tookMs":0}}');
INSERT INTO public.journal VALUES ('01a2d65b-2417-70c4-8164-b61421aa7c30', '"terms:approval::ask"', '{"n":2,"at":1798761603000,"value":{"is":"terms","approvers":null,"min_approvals":1,"on_reject":"abort","while_firing":{"alertname":"Unsent"},"previews":[{"step":"restart","executor":"http","prompt":null,"config":{"method":"POST","url":"http://ops.example.com/restart/Unsent"},"host":"ops.example.com","hashes":{"/":"b72feb353abb4cea15e11f25612c3bb6","TARGET_URL":"5dc6920bf6a0c89e2a43661bce16ecc9"},"notes":[],"target":"967a2d2a87b065798e45490624645ef5"},{"step":"purge","executor":"http","prompt":null,"config":{"method":"DELETE","url":"http://ops.example.com/purge/Unsent"},"host":"ops.example.com","hashes":{"/":"bc2c658da77447260cb9c0285d8be1d8","TARGET_URL":"5dc6920bf6a0c89e2a43661bce16ecc9"},"notes":[],"target":"9939a72eeb187c29962e4b52e057a7f9"}],"only_undoes":false,"guardsSideEffects":true}}');
INSERT INTO public.marked_verdicts VALUES ('01a2d65b-1d72-775f-8059-9c473c2d727c', 'a2a519b94ddfbc4a15b4335eb8e60380', '01a2d65b-1d71-7639-b635-e053198f57a8', '2e09d273be77bb088ead510dad8c4ac1', 0.9, 0, 1798761602250, '{"step":"triage","round":0,"name":"triage","kind":"step","models":[],"setups":[],"prompt_key":"33c58eab4534e7bbb0e8917b47eaaceb"}', '[{"by":"operator:oncall","ids":["operator:oncall"],"verdict":"wrong","cause":"A full disk.","at":1798761602250}]');
INSERT INTO public.marks_by_day VALUES (1798761600000, 'fix', 0, 1);
INSERT INTO public.outbox VALUES ('01a2d65b-1d71-7639-b635-e053198f57a8', 1, 'approval', '01a2d65b-1f55-700c-b18d-c50ac4f74ed6', '#incidents', 'edits', 14, 'delivered', 1798761600750, 1798761603250, NULL, 1798761602000, 1, 2, '{"channel":"C01","ts":"1798761602.000002"}', NULL, '{"channel":"slack","lines":[[{"icon":"raised_hand"},{"bold":"Approval needed: Posted"}," at ",{"code":"ask"}],["It needs 1 approval."],[{"markdown":"Restart Posted?"}]],"broadcast":true,"mention":["S0ONCALL"]}', 0);
INSERT INTO public.outbox VALUES ('01a2d65b-2416-7468-baf5-271ac7e71175', 1, 'approval', '01a2d65b-2667-721f-81e4-ac749050e690', '#incidents', 'slack:#incidents', 0, 'pending', 1798761603250, 1798761603250, 1798761903250, NULL, 0, 0, NULL, NULL, '{"channel":"slack","lines":[[{"icon":"raised_hand"},{"bold":"Approval needed: Unsent"}," at ",{"code":"ask"}],["It needs 1 approval."],[{"markdown":"Restart Unsent?"}]],"broadcast":true,"mention":["S0ONCALL"]}', 0);
INSERT INTO public.outbox VALUES ('01a2d65b-2416-7468-baf5-271ac7e71175', 0, 'card', NULL, '#incidents', 'slack:#incidents', 10, 'pending', 1798761602250, 1798761602250, NULL, NULL, 3, 0, NULL, '{"error":"Slack: HTTP 503"}', '{"channel":"slack","lines":[[{"bold":"Firing: Unsent"},""],["Unsent on some host"],["p=fix"]]}', 0);
INSERT INTO public.outbox VALUES ('01a2d65b-286c-748b-851a-1d32238d49b0', 0, 'card', NULL, '#incidents', 'slack:#incidents', 10, 'pending', 1798761604250, 1798761604250, NULL, NULL, 0, 0, NULL, NULL, '{"channel":"slack","lines":[[{"bold":"Firing: Queued"},""],["Queued on some host"],["p=fix"]]}', 0);
INSERT INTO public.outbox VALUES ('01a2d65b-1d71-7639-b635-e053198f57a8', 0, 'card', NULL, '#incidents', 'edits', 14, 'delivered', 1798761600000, 1798761606250, NULL, 1798761600500, 4, 3, '{"channel":"C01","ts":"1798761600.000001"}', NULL, '{"channel":"slack","lines":[[{"bold":"Firing: Posted"},""],["Posted on some host"],["p=fix"]]}', 0);
INSERT INTO public.outbox_lanes VALUES ('slack:#incidents', 5, '{"id":"01a2d65b-268e-755e-8150-4cdfb8993e84","at":1798761603250,"channel":"#incidents","thread_ts":null,"digest":false,"announcement":false,"messages":[{"incident_id":"01a2d65b-2416-7468-baf5-271ac7e71175","seq":0,"revision":1}]}');
INSERT INTO public.pipeline_versions VALUES ('fix', '90333e10bfa25c879aa74632b737a6a3c091d01733ccb6036f2717a8f470501b', '/etc/tocsin/pipelines/fix.yaml', 'trigger:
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
INSERT INTO public.pipeline_versions VALUES ('triage', 'b87ba6134c2ef308bfb5e4e235044db9a329ec72b69ad158bce7b7f3de2f2723', '/etc/tocsin/pipelines/triage.yaml', 'trigger:
  match:
    p: triage
steps:
  - name: triage
    executor: gateway
    executor_config:
      agent: triage
    prompt_template: What is wrong?
');
INSERT INTO public.runs VALUES ('01a2d65b-1d72-775f-8059-9c473c2d727c', '01a2d65b-1d71-7639-b635-e053198f57a8', 'fix', '90333e10bfa25c879aa74632b737a6a3c091d01733ccb6036f2717a8f470501b', 'waiting', 2, 'alert', 1798761600000, 1798761600250, NULL, 2, 0, NULL, NULL, '{"finished":1,"current":["ask"]}', NULL, '{"title":"Posted","severity":null}', NULL, NULL, NULL, NULL, 0, 'wrong', 0);
INSERT INTO public.runs VALUES ('01a2d65b-2417-70c4-8164-b61421aa7c30', '01a2d65b-2416-7468-baf5-271ac7e71175', 'fix', '90333e10bfa25c879aa74632b737a6a3c091d01733ccb6036f2717a8f470501b', 'waiting', 2, 'alert', 1798761602250, 1798761602250, NULL, 2, 0, NULL, NULL, '{"finished":1,"current":["ask"]}', NULL, '{"title":"Unsent","severity":null}', NULL, NULL, NULL, NULL, 0, NULL, 0);
INSERT INTO public.runs VALUES ('01a2d65b-286d-7277-b05e-a14e208414db', '01a2d65b-286c-748b-851a-1d32238d49b0', 'fix', '90333e10bfa25c879aa74632b737a6a3c091d01733ccb6036f2717a8f470501b', 'queued', 2, 'alert', 1798761604250, NULL, NULL, 0, 0, 1798761604250, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, 0);
INSERT INTO public.schema_version VALUES (1);
INSERT INTO public.schema_version VALUES (2);
INSERT INTO public.schema_version VALUES (3);
INSERT INTO public.schema_version VALUES (4);
INSERT INTO public.schema_version VALUES (5);
INSERT INTO public.schema_version VALUES (6);
INSERT INTO public.schema_version VALUES (7);
INSERT INTO public.schema_version VALUES (8);
INSERT INTO public.schema_version VALUES (9);
INSERT INTO public.schema_version VALUES (10);
INSERT INTO public.schema_version VALUES (11);
INSERT INTO public.schema_version VALUES (12);
INSERT INTO public.schema_version VALUES (13);
INSERT INTO public.schema_version VALUES (14);
INSERT INTO public.settings VALUES ('clock', '{"at":1798761600000,"stepped_ms":0,"machines":{"virtual":{"uptime_ms":1798761600000,"at":1798761600000}}}');
INSERT INTO public.settings VALUES ('pipelines', '{"versions":[{"name":"fix","sha256":"90333e10bfa25c879aa74632b737a6a3c091d01733ccb6036f2717a8f470501b"},{"name":"triage","sha256":"b87ba6134c2ef308bfb5e4e235044db9a329ec72b69ad158bce7b7f3de2f2723"}]}');
INSERT INTO public.settings VALUES ('write_probe', '{"at":1798761600000}');
INSERT INTO public.settings VALUES ('paused', '{"by":"operator:oncall","at":1798761604250}');
INSERT INTO public.track_records VALUES ('2e09d273be77bb088ead510dad8c4ac1', 'fix', 1798761602250, '{"name":"triage","kind":"step","models":[],"setups":[],"prompt_key":"33c58eab4534e7bbb0e8917b47eaaceb"}');
ALTER TABLE ONLY public.alerts
    ADD CONSTRAINT alerts_pkey PRIMARY KEY (incident_id, key);
ALTER TABLE ONLY public.approvals
    ADD CONSTRAINT approvals_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.daily_totals
    ADD CONSTRAINT daily_totals_pkey PRIMARY KEY (day, pipeline, measure, part);
ALTER TABLE ONLY public.incidents
    ADD CONSTRAINT incidents_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.journal
    ADD CONSTRAINT journal_pkey PRIMARY KEY (run_id, key);
ALTER TABLE ONLY public.limit_refusals
    ADD CONSTRAINT limit_refusals_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.marked_verdicts
    ADD CONSTRAINT marked_verdicts_pkey PRIMARY KEY (run_id, key);
ALTER TABLE ONLY public.marks_by_day
    ADD CONSTRAINT marks_by_day_pkey PRIMARY KEY (day, pipeline);
ALTER TABLE ONLY public.outbox_lanes
    ADD CONSTRAINT outbox_lanes_pkey PRIMARY KEY (lane);
ALTER TABLE ONLY public.outbox
    ADD CONSTRAINT outbox_pkey PRIMARY KEY (incident_id, seq);
ALTER TABLE ONLY public.pipeline_versions
    ADD CONSTRAINT pipeline_versions_pkey PRIMARY KEY (name, sha256);
ALTER TABLE ONLY public.replicas
    ADD CONSTRAINT replicas_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.resolves
    ADD CONSTRAINT resolves_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.results
    ADD CONSTRAINT results_pkey PRIMARY KEY (run_id);
ALTER TABLE ONLY public.runs
    ADD CONSTRAINT runs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.sessions
    ADD CONSTRAINT sessions_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.settings
    ADD CONSTRAINT settings_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.side_effects
    ADD CONSTRAINT side_effects_pkey PRIMARY KEY (incident_id, identity, run_id, step);
ALTER TABLE ONLY public.track_records
    ADD CONSTRAINT track_records_pkey PRIMARY KEY (key);
CREATE INDEX alerts_by_status ON public.alerts USING btree (incident_id, status, rank, key);
CREATE INDEX alerts_listed_elsewhere ON public.alerts USING btree (listed_by, status) WHERE (listed_by IS NOT NULL);
CREATE INDEX alerts_to_check ON public.alerts USING btree (incident_id, status, is_foreign) WHERE ((status = 'unreported'::text) AND (is_foreign = 0));
CREATE INDEX approvals_by_both ON public.approvals USING btree (pipeline, status, id);
CREATE INDEX approvals_by_pipeline ON public.approvals USING btree (pipeline, id);
CREATE INDEX approvals_by_status ON public.approvals USING btree (status, id);
CREATE INDEX approvals_due ON public.approvals USING btree (expires_at) WHERE (settled_at IS NULL);
CREATE INDEX approvals_of_incident ON public.approvals USING btree (incident_id, id);
CREATE INDEX incidents_by_both ON public.incidents USING btree (pipeline, status, id);
CREATE INDEX incidents_by_history ON public.incidents USING btree (history_key, id, opened_at);
CREATE INDEX incidents_by_pipeline ON public.incidents USING btree (pipeline, id);
CREATE INDEX incidents_by_status ON public.incidents USING btree (status, id);
CREATE INDEX incidents_closed ON public.incidents USING btree (closed_at) WHERE (closed_at IS NOT NULL);
CREATE INDEX incidents_critical ON public.incidents USING btree (critical_since) WHERE (critical_since IS NOT NULL);
CREATE INDEX incidents_due ON public.incidents USING btree (due_at) WHERE (due_at IS NOT NULL);
CREATE INDEX incidents_to_check ON public.incidents USING btree (check_at) WHERE (check_at IS NOT NULL);
CREATE INDEX incidents_unattended ON public.incidents USING btree (status, rank, id DESC) WHERE ((acknowledged_by IS NULL) AND ((no_run IS NOT NULL) OR (escalated_unattended = 1) OR (run_fell_short = 1)));
CREATE UNIQUE INDEX one_approval_per_step ON public.approvals USING btree (run_id, key);
CREATE UNIQUE INDEX one_incident_per_alert ON public.alerts USING btree (key) WHERE (is_latest = 1);
CREATE UNIQUE INDEX one_incident_per_group ON public.incidents USING btree (group_key, COALESCE(pipeline, ''::text)) WHERE (is_latest = 1);
CREATE UNIQUE INDEX one_queued_run ON public.runs USING btree (incident_id) WHERE (status = 'queued'::text);
CREATE INDEX outbox_alarms ON public.outbox USING btree (alarm_at) WHERE (alarm_at IS NOT NULL);
CREATE INDEX outbox_pending ON public.outbox USING btree (created_at) WHERE (status = 'pending'::text);
CREATE INDEX outbox_waiting ON public.outbox USING btree (lane, priority, due_at) WHERE (due_at IS NOT NULL);
CREATE INDEX resolves_by_age ON public.resolves USING btree (seen_at);
CREATE INDEX runs_by_both ON public.runs USING btree (pipeline, status, id);
CREATE INDEX runs_by_pipeline ON public.runs USING btree (pipeline, id);
CREATE INDEX runs_by_status ON public.runs USING btree (status, id);
CREATE INDEX runs_due ON public.runs USING btree (due_at) WHERE (due_at IS NOT NULL);
CREATE INDEX runs_in_line ON public.runs USING btree (waits_for, wait_priority, id) WHERE (waits_for IS NOT NULL);
CREATE INDEX runs_of_incident ON public.runs USING btree (incident_id, id);
CREATE INDEX runs_to_mark ON public.runs USING btree (id) WHERE (to_mark = 1);
CREATE INDEX runs_to_mark_by_pipeline ON public.runs USING btree (pipeline, id) WHERE (to_mark = 1);
CREATE INDEX side_effects_by_step ON public.side_effects USING btree (step_key, sent_at);
CREATE INDEX side_effects_by_target ON public.side_effects USING btree (target, sent_at);
CREATE INDEX track_records_of_pipeline ON public.track_records USING btree (pipeline, marked_at);
CREATE INDEX verdicts_of_incident ON public.marked_verdicts USING btree (incident_id);
CREATE INDEX verdicts_of_record ON public.marked_verdicts USING btree (record_key, marked_at, run_id, key, score, is_right);
