-- Schema 4: an approval whose buttons are in Slack, one whose request is unsent, and a queued run. Never edit this.

CREATE TABLE public.alerts (
    incident_id text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    is_latest integer NOT NULL,
    status text NOT NULL,
    listed_by text COLLATE pg_catalog."C",
    latest_start double precision,
    is_news integer NOT NULL,
    rank integer NOT NULL,
    alert text NOT NULL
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
    CONSTRAINT incidents_check CHECK (((status <> 'open'::text) OR (is_latest = 1)))
);
CREATE TABLE public.journal (
    run_id text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    value text NOT NULL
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
    content text NOT NULL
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
CREATE TABLE public.results (
    run_id text NOT NULL COLLATE pg_catalog."C",
    result text NOT NULL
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
    verdict text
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
    step text NOT NULL COLLATE pg_catalog."C"
);
INSERT INTO public.alerts VALUES ('01a2d577-abf0-75d9-bd6e-d43ce3934c23', '91240799ea5378e8af4313ea079eb5bf', 1, 'firing', NULL, 1798761600000, 0, 2, '{"fingerprint":"aa1a5f8ba6ab43b4","labels":{"alertname":"Posted","p":"fix"},"annotations":{"summary":"Posted on some host"},"starts_at":"2027-01-01T00:00:00.000Z","values":{},"links":{}}');
INSERT INTO public.alerts VALUES ('01a2d577-af78-7480-a9b2-9dacbc5ce930', '4efb79bbbff29ad22741264df4197b27', 1, 'firing', NULL, 1798761600000, 0, 2, '{"fingerprint":"9aed61581941e786","labels":{"alertname":"Unsent","p":"fix"},"annotations":{"summary":"Unsent on some host"},"starts_at":"2027-01-01T00:00:00.000Z","values":{},"links":{}}');
INSERT INTO public.alerts VALUES ('01a2d577-b0f2-768a-bdc3-e47a9c53703d', 'dfefb6a3bc7211a15363bbffbef05bdf', 1, 'firing', NULL, 1798761600000, 1, 2, '{"fingerprint":"216d93dc6271d52e","labels":{"alertname":"Queued","p":"fix"},"annotations":{"summary":"Queued on some host"},"starts_at":"2027-01-01T00:00:00.000Z","values":{},"links":{}}');
INSERT INTO public.approvals VALUES ('01a2d577-ae2a-743c-8b0f-549f1a45670e', '01a2d577-abf2-74ff-9902-624886098c8f', '01a2d577-abf0-75d9-bd6e-d43ce3934c23', 'fix', '8b6089db15631a2b4c806bfb50d63530', 'pending', 1798761600250, 1798763400250, NULL, NULL, '[]', '{"approvers":["U0ANA"],"min_approvals":1,"while_firing":null,"preview":{"step":"restart","executor":"http","prompt":null,"config":{"method":"POST","url":"${TARGET_URL}/restart/Posted"}},"key":"approval::ask","step":"ask","prompt":"Restart Posted?","timeout_seconds":1800}');
INSERT INTO public.approvals VALUES ('01a2d577-b07c-72c2-ae64-3c13bfcd9975', '01a2d577-af79-76ab-946d-572b8c3412cd', '01a2d577-af78-7480-a9b2-9dacbc5ce930', 'fix', '8b6089db15631a2b4c806bfb50d63530', 'pending', 1798761603250, 1798763403250, NULL, NULL, '[]', '{"approvers":["U0ANA"],"min_approvals":1,"while_firing":null,"preview":{"step":"restart","executor":"http","prompt":null,"config":{"method":"POST","url":"${TARGET_URL}/restart/Unsent"}},"key":"approval::ask","step":"ask","prompt":"Restart Unsent?","timeout_seconds":1800}');
INSERT INTO public.incidents VALUES ('01a2d577-abf0-75d9-bd6e-d43ce3934c23', 'c136ebaec8023133fac5404f3c1798c6', 'fix', 1, 'open', 'prometheus', 'alertmanager', 2, 1798761600000, 1798761600000, NULL, 1798761600250, NULL, NULL, '01a2d577-abf2-74ff-9902-624886098c8f', 1, 1798761600000, NULL, 0, 1, 1798761600000, NULL, 0, 1798848000000, '{"channel":"#incidents","mention":["S0ONCALL"],"quiet":false,"mode":"live"}', '{"title":"Posted","summary":"Posted on some host","severity":null,"labels":{"alertname":"Posted","p":"fix"}}', 0);
INSERT INTO public.incidents VALUES ('01a2d577-af78-7480-a9b2-9dacbc5ce930', '8511769c2a4da164f455b631df353bc1', 'fix', 1, 'open', 'prometheus', 'alertmanager', 2, 1798761602500, 1798761602500, NULL, 1798761603250, NULL, NULL, '01a2d577-af79-76ab-946d-572b8c3412cd', 1, 1798761602500, NULL, 0, 1, 1798761602500, NULL, 0, 1798848002500, '{"channel":"#incidents","mention":["S0ONCALL"],"quiet":false,"mode":"live"}', '{"title":"Unsent","summary":"Unsent on some host","severity":null,"labels":{"alertname":"Unsent","p":"fix"}}', 0);
INSERT INTO public.incidents VALUES ('01a2d577-b0f2-768a-bdc3-e47a9c53703d', 'b77543684d7c74c4773b99ef7d9e1f68', 'fix', 1, 'open', 'prometheus', 'alertmanager', 2, 1798761604000, 1798761604000, NULL, 1798761604000, NULL, NULL, '01a2d577-b0f2-768a-bdc3-eb5fee6b9bee', 1, NULL, NULL, 0, 1, 1798761604000, NULL, 0, 1798848004000, '{"channel":"#incidents","mention":["S0ONCALL"],"quiet":false,"mode":"live"}', '{"title":"Queued","summary":"Queued on some host","severity":null,"labels":{"alertname":"Queued","p":"fix"}}', 0);
INSERT INTO public.journal VALUES ('01a2d577-abf2-74ff-9902-624886098c8f', 'null', '{"id":"01a2d577-abf2-74ff-9902-624886098c8f","incident_id":"01a2d577-abf0-75d9-bd6e-d43ce3934c23","started_by":"alert","started_at":1798761600000,"mode":"live","source":"alertmanager","alerts":[{"fingerprint":"aa1a5f8ba6ab43b4","labels":{"alertname":"Posted","p":"fix"},"annotations":{"summary":"Posted on some host"},"starts_at":"2027-01-01T00:00:00.000Z","values":{},"links":{}}],"lead":0}');
INSERT INTO public.journal VALUES ('01a2d577-abf2-74ff-9902-624886098c8f', '"call-1::triage"', '{"n":1,"at":1798761600250,"value":{"is":"output","output":{"confidence":0.9,"summary":"looked at Posted"}}}');
INSERT INTO public.journal VALUES ('01a2d577-abf2-74ff-9902-624886098c8f', '"terms:approval::ask"', '{"n":2,"at":1798761600250,"value":{"is":"terms","approvers":null,"min_approvals":1,"on_reject":"abort","while_firing":null,"preview":{"step":"restart","executor":"http","prompt":null,"config":{"method":"POST","url":"${TARGET_URL}/restart/Posted"}}}}');
INSERT INTO public.journal VALUES ('01a2d577-af79-76ab-946d-572b8c3412cd', 'null', '{"id":"01a2d577-af79-76ab-946d-572b8c3412cd","incident_id":"01a2d577-af78-7480-a9b2-9dacbc5ce930","started_by":"alert","started_at":1798761602500,"mode":"live","source":"alertmanager","alerts":[{"fingerprint":"9aed61581941e786","labels":{"alertname":"Unsent","p":"fix"},"annotations":{"summary":"Unsent on some host"},"starts_at":"2027-01-01T00:00:00.000Z","values":{},"links":{}}],"lead":0}');
INSERT INTO public.journal VALUES ('01a2d577-af79-76ab-946d-572b8c3412cd', '"call-1::triage"', '{"n":1,"at":1798761603000,"value":{"is":"output","output":{"confidence":0.9,"summary":"looked at Unsent"}}}');
INSERT INTO public.journal VALUES ('01a2d577-af79-76ab-946d-572b8c3412cd', '"terms:approval::ask"', '{"n":2,"at":1798761603000,"value":{"is":"terms","approvers":null,"min_approvals":1,"on_reject":"abort","while_firing":null,"preview":{"step":"restart","executor":"http","prompt":null,"config":{"method":"POST","url":"${TARGET_URL}/restart/Unsent"}}}}');
INSERT INTO public.outbox VALUES ('01a2d577-abf0-75d9-bd6e-d43ce3934c23', 0, 'card', NULL, '#incidents', 'edits', 10, 'delivered', 1798761600000, NULL, NULL, 1798761600250, 3, 1, '{"channel":"C01","ts":"1798761600.000001"}', NULL, '{"channel":"slack","lines":[[{"bold":"Firing: Posted"},""],["Posted on some host"],["p=fix"]]}');
INSERT INTO public.outbox VALUES ('01a2d577-abf0-75d9-bd6e-d43ce3934c23', 1, 'approval', '01a2d577-ae2a-743c-8b0f-549f1a45670e', '#incidents', 'edits', 0, 'delivered', 1798761600500, NULL, NULL, 1798761602000, 0, 0, '{"channel":"C01","ts":"1798761602.000002"}', NULL, '{"channel":"slack","lines":[[{"icon":"raised_hand"},{"bold":"Approval needed: Posted"}," at ",{"code":"ask"}],["It needs 1 approval."],["Restart Posted?"]],"broadcast":true,"mention":["S0ONCALL"]}');
INSERT INTO public.outbox VALUES ('01a2d577-af78-7480-a9b2-9dacbc5ce930', 1, 'approval', '01a2d577-b07c-72c2-ae64-3c13bfcd9975', '#incidents', 'slack:#incidents', 0, 'pending', 1798761603250, 1798761603250, 1798761903250, NULL, 0, 0, NULL, NULL, '{"channel":"slack","lines":[[{"icon":"raised_hand"},{"bold":"Approval needed: Unsent"}," at ",{"code":"ask"}],["It needs 1 approval."],["Restart Unsent?"]],"broadcast":true,"mention":["S0ONCALL"]}');
INSERT INTO public.outbox VALUES ('01a2d577-af78-7480-a9b2-9dacbc5ce930', 0, 'card', NULL, '#incidents', 'slack:#incidents', 10, 'pending', 1798761602500, 1798761602500, NULL, NULL, 3, 0, NULL, '{"error":"Slack: HTTP 503"}', '{"channel":"slack","lines":[[{"bold":"Firing: Unsent"},""],["Unsent on some host"],["p=fix"]]}');
INSERT INTO public.outbox VALUES ('01a2d577-b0f2-768a-bdc3-e47a9c53703d', 0, 'card', NULL, '#incidents', 'slack:#incidents', 10, 'pending', 1798761604000, 1798761604000, NULL, NULL, 0, 0, NULL, NULL, '{"channel":"slack","lines":[[{"bold":"Firing: Queued"},""],["Queued on some host"],["p=fix"]]}');
INSERT INTO public.outbox_lanes VALUES ('slack:#incidents', 5, '{"id":"01a2d577-b07e-779f-8015-e08aae715daa","at":1798761603250,"channel":"#incidents","thread_ts":null,"digest":false,"messages":[{"incident_id":"01a2d577-af78-7480-a9b2-9dacbc5ce930","seq":0,"revision":1}]}');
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
INSERT INTO public.runs VALUES ('01a2d577-abf2-74ff-9902-624886098c8f', '01a2d577-abf0-75d9-bd6e-d43ce3934c23', 'fix', '90333e10bfa25c879aa74632b737a6a3c091d01733ccb6036f2717a8f470501b', 'waiting', 2, 'alert', 1798761600000, 1798761600000, NULL, 2, 0, NULL, NULL, '{"finished":1,"current":["ask"]}', NULL);
INSERT INTO public.runs VALUES ('01a2d577-af79-76ab-946d-572b8c3412cd', '01a2d577-af78-7480-a9b2-9dacbc5ce930', 'fix', '90333e10bfa25c879aa74632b737a6a3c091d01733ccb6036f2717a8f470501b', 'waiting', 2, 'alert', 1798761602500, 1798761602500, NULL, 2, 0, NULL, NULL, '{"finished":1,"current":["ask"]}', NULL);
INSERT INTO public.runs VALUES ('01a2d577-b0f2-768a-bdc3-eb5fee6b9bee', '01a2d577-b0f2-768a-bdc3-e47a9c53703d', 'fix', '90333e10bfa25c879aa74632b737a6a3c091d01733ccb6036f2717a8f470501b', 'queued', 2, 'alert', 1798761604000, NULL, NULL, 0, 0, 1798761604000, NULL, NULL, NULL);
INSERT INTO public.schema_version VALUES (1);
INSERT INTO public.schema_version VALUES (2);
INSERT INTO public.schema_version VALUES (3);
INSERT INTO public.schema_version VALUES (4);
INSERT INTO public.settings VALUES ('pipelines_loaded', '{"id":"fb34bd23d502c6a5edfbc2e1fe4988b7","by":"start","at":1798761600000}');
INSERT INTO public.settings VALUES ('pipelines', '{"versions":[{"name":"fix","sha256":"90333e10bfa25c879aa74632b737a6a3c091d01733ccb6036f2717a8f470501b"},{"name":"triage","sha256":"b87ba6134c2ef308bfb5e4e235044db9a329ec72b69ad158bce7b7f3de2f2723"}]}');
INSERT INTO public.settings VALUES ('paused', '{"by":"operator:oncall","at":1798761604000}');
ALTER TABLE ONLY public.alerts
    ADD CONSTRAINT alerts_pkey PRIMARY KEY (incident_id, key);
ALTER TABLE ONLY public.approvals
    ADD CONSTRAINT approvals_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.incidents
    ADD CONSTRAINT incidents_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.journal
    ADD CONSTRAINT journal_pkey PRIMARY KEY (run_id, key);
ALTER TABLE ONLY public.outbox_lanes
    ADD CONSTRAINT outbox_lanes_pkey PRIMARY KEY (lane);
ALTER TABLE ONLY public.outbox
    ADD CONSTRAINT outbox_pkey PRIMARY KEY (incident_id, seq);
ALTER TABLE ONLY public.pipeline_versions
    ADD CONSTRAINT pipeline_versions_pkey PRIMARY KEY (name, sha256);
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
CREATE INDEX alerts_listed_elsewhere ON public.alerts USING btree (listed_by) WHERE (listed_by IS NOT NULL);
CREATE INDEX approvals_by_both ON public.approvals USING btree (pipeline, status, id);
CREATE INDEX approvals_by_pipeline ON public.approvals USING btree (pipeline, id);
CREATE INDEX approvals_by_status ON public.approvals USING btree (status, id);
CREATE INDEX approvals_due ON public.approvals USING btree (expires_at) WHERE (settled_at IS NULL);
CREATE INDEX approvals_of_incident ON public.approvals USING btree (incident_id, id);
CREATE INDEX incidents_by_both ON public.incidents USING btree (pipeline, status, id);
CREATE INDEX incidents_by_pipeline ON public.incidents USING btree (pipeline, id);
CREATE INDEX incidents_by_status ON public.incidents USING btree (status, id);
CREATE INDEX incidents_closed ON public.incidents USING btree (closed_at) WHERE (closed_at IS NOT NULL);
CREATE INDEX incidents_due ON public.incidents USING btree (due_at) WHERE (due_at IS NOT NULL);
CREATE INDEX incidents_unattended ON public.incidents USING btree (status, rank, id DESC) WHERE ((acknowledged_by IS NULL) AND ((no_run IS NOT NULL) OR (escalated_unattended = 1) OR (run_fell_short = 1)));
CREATE UNIQUE INDEX one_approval_per_step ON public.approvals USING btree (run_id, key);
CREATE UNIQUE INDEX one_incident_per_alert ON public.alerts USING btree (key) WHERE (is_latest = 1);
CREATE UNIQUE INDEX one_incident_per_group ON public.incidents USING btree (group_key, COALESCE(pipeline, ''::text)) WHERE (is_latest = 1);
CREATE UNIQUE INDEX one_unfinished_run ON public.runs USING btree (incident_id) WHERE (finished_at IS NULL);
CREATE INDEX outbox_alarms ON public.outbox USING btree (alarm_at) WHERE (alarm_at IS NOT NULL);
CREATE INDEX outbox_pending ON public.outbox USING btree (created_at) WHERE (status = 'pending'::text);
CREATE INDEX outbox_waiting ON public.outbox USING btree (lane, priority, due_at) WHERE (due_at IS NOT NULL);
CREATE INDEX runs_by_both ON public.runs USING btree (pipeline, status, id);
CREATE INDEX runs_by_pipeline ON public.runs USING btree (pipeline, id);
CREATE INDEX runs_by_status ON public.runs USING btree (status, id);
CREATE INDEX runs_due ON public.runs USING btree (due_at) WHERE (due_at IS NOT NULL);
CREATE INDEX runs_of_incident ON public.runs USING btree (incident_id, id);
