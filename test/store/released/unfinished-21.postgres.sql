-- Schema 21: an approval whose buttons are in Slack, one whose request is unsent, a queued run, a note and a pause. Never edit this.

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
CREATE TABLE public.audit (
    id text NOT NULL COLLATE pg_catalog."C",
    at double precision NOT NULL,
    who text,
    action text NOT NULL,
    outcome text NOT NULL,
    pipeline text,
    incident_id text COLLATE pg_catalog."C",
    run_id text COLLATE pg_catalog."C",
    count integer NOT NULL,
    facts text NOT NULL
);
CREATE TABLE public.daily_totals (
    day double precision NOT NULL,
    pipeline text NOT NULL,
    measure text NOT NULL COLLATE pg_catalog."C",
    part text NOT NULL COLLATE pg_catalog."C",
    count integer NOT NULL,
    sum double precision NOT NULL
);
CREATE TABLE public.held_webhooks (
    outage_id text NOT NULL COLLATE pg_catalog."C",
    waits_for text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    message text NOT NULL
);
CREATE TABLE public.holds (
    incident_id text NOT NULL COLLATE pg_catalog."C",
    pause_id text NOT NULL COLLATE pg_catalog."C"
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
    joined_at double precision,
    needs_person integer DEFAULT 0 NOT NULL,
    unindexed integer DEFAULT 1 NOT NULL,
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
CREATE TABLE public.outage_members (
    incident_id text NOT NULL COLLATE pg_catalog."C",
    outage_id text NOT NULL COLLATE pg_catalog."C",
    began_at double precision NOT NULL,
    state integer NOT NULL,
    rank integer NOT NULL,
    team text NOT NULL COLLATE pg_catalog."C",
    revision integer NOT NULL,
    card text COLLATE pg_catalog."C"
);
CREATE TABLE public.outage_pages (
    outage_id text NOT NULL COLLATE pg_catalog."C",
    page_key text NOT NULL COLLATE pg_catalog."C",
    pager text NOT NULL,
    team text NOT NULL COLLATE pg_catalog."C",
    rank integer NOT NULL,
    paged_at double precision NOT NULL,
    acknowledged integer NOT NULL
);
CREATE TABLE public.outages (
    id text NOT NULL COLLATE pg_catalog."C",
    key text COLLATE pg_catalog."C",
    joins_until double precision NOT NULL,
    closed_at double precision,
    size integer NOT NULL,
    open_count integer NOT NULL,
    revision integer NOT NULL,
    reopened_revision integer NOT NULL,
    page_round integer NOT NULL,
    labels text NOT NULL,
    cards text NOT NULL,
    calls text NOT NULL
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
CREATE TABLE public.pauses (
    id text NOT NULL COLLATE pg_catalog."C",
    pipeline text,
    starts_at double precision NOT NULL,
    ends_at double precision,
    lifted_at double precision,
    matchers text NOT NULL,
    origin text NOT NULL
);
CREATE TABLE public.pipeline_versions (
    name text NOT NULL,
    sha256 text NOT NULL,
    path text NOT NULL,
    text text NOT NULL
);
CREATE TABLE public.remarks (
    id text NOT NULL COLLATE pg_catalog."C",
    incident_id text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    kind text NOT NULL,
    created_at double precision NOT NULL,
    said text NOT NULL,
    attempts integer NOT NULL,
    answer text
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
CREATE TABLE public.schedules (
    pipeline text NOT NULL,
    rule text NOT NULL,
    sha256 text NOT NULL,
    planned_at double precision NOT NULL,
    next_at double precision NOT NULL,
    last_at double precision,
    incident_id text COLLATE pg_catalog."C",
    run_id text COLLATE pg_catalog."C"
);
CREATE TABLE public.schema_version (
    version integer
);
CREATE TABLE public.search_places (
    key text NOT NULL COLLATE pg_catalog."C",
    id text NOT NULL COLLATE pg_catalog."C",
    incident_id text NOT NULL COLLATE pg_catalog."C",
    at double precision NOT NULL
);
CREATE TABLE public.search_removed (
    id text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.search_segments (
    id integer NOT NULL,
    revision integer NOT NULL,
    slots integer NOT NULL,
    alerts integer NOT NULL,
    masked_by text NOT NULL,
    bounds text NOT NULL
);
CREATE TABLE public.search_shards (
    key text NOT NULL COLLATE pg_catalog."C",
    part integer NOT NULL,
    terms text NOT NULL,
    units text NOT NULL
);
CREATE TABLE public.sessions (
    key text NOT NULL COLLATE pg_catalog."C",
    proof text NOT NULL,
    expires_at double precision NOT NULL,
    holder text,
    credential_hash text,
    account text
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
INSERT INTO public.alerts VALUES ('01a2d712-73d4-7188-8ebb-696beae139f4', '91240799ea5378e8af4313ea079eb5bf', 1, 'firing', NULL, 1798761600000, 0, 2, '{"fingerprint":"aa1a5f8ba6ab43b4","labels":{"alertname":"Posted","p":"fix"},"annotations":{"summary":"Posted on some host"},"starts_at":"2027-01-01T00:00:00.000Z","values":{},"links":{}}', NULL, NULL, 0);
INSERT INTO public.alerts VALUES ('01a2d712-7596-7574-94c7-8104c18a1666', '4efb79bbbff29ad22741264df4197b27', 1, 'firing', NULL, 1798761600000, 0, 2, '{"fingerprint":"9aed61581941e786","labels":{"alertname":"Unsent","p":"fix"},"annotations":{"summary":"Unsent on some host"},"starts_at":"2027-01-01T00:00:00.000Z","values":{},"links":{}}', NULL, NULL, 0);
INSERT INTO public.alerts VALUES ('01a2d712-760d-771d-becf-bc474d755c99', 'dfefb6a3bc7211a15363bbffbef05bdf', 1, 'firing', NULL, 1798761600000, 1, 2, '{"fingerprint":"216d93dc6271d52e","labels":{"alertname":"Queued","p":"fix"},"annotations":{"summary":"Queued on some host"},"starts_at":"2027-01-01T00:00:00.000Z","values":{},"links":{}}', NULL, NULL, 0);
INSERT INTO public.approvals VALUES ('01a2d712-747e-73f5-bc9f-edd3c0552fdc', '01a2d712-73db-7204-9153-b486e5275095', '01a2d712-73d4-7188-8ebb-696beae139f4', 'fix', '8b6089db15631a2b4c806bfb50d63530', 'pending', 1798761600750, 1798763400750, NULL, NULL, '[]', '{"approvers":["U0ANA"],"min_approvals":1,"while_firing":{"alertname":"Posted"},"previews":[{"step":"restart","executor":"http","prompt":null,"config":{"method":"POST","url":"http://ops.example.com/restart/Posted"},"host":"ops.example.com","hashes":{"/":"819384c19aac320735f8a6927cc25f1c","TARGET_URL":"56d7f029bf8fc5ecb731f77916803537"},"notes":[],"target":"536082d2cb3ed4d184317d4f3e8f04b7"},{"step":"purge","executor":"http","prompt":null,"config":{"method":"DELETE","url":"http://ops.example.com/purge/Posted"},"host":"ops.example.com","hashes":{"/":"b2f2bb6350cdce4de38d773f8c74345e","TARGET_URL":"56d7f029bf8fc5ecb731f77916803537"},"notes":[],"target":"b38fa349dc3a4b867782bedf07d43a93"}],"only_undoes":false,"preview":{"step":"restart","executor":"http","prompt":null,"config":{"method":"POST","url":"http://ops.example.com/restart/Posted"},"host":"ops.example.com","hashes":{"/":"819384c19aac320735f8a6927cc25f1c","TARGET_URL":"56d7f029bf8fc5ecb731f77916803537"},"notes":[],"target":"536082d2cb3ed4d184317d4f3e8f04b7"},"key":"approval::ask","step":"ask","prompt":"Restart Posted?","timeout_seconds":1800,"offer":{"step":"triage","round":0,"score":0.9,"summary":"looked at Posted"}}');
INSERT INTO public.approvals VALUES ('01a2d712-75d9-73b4-8d22-bd20bc1ad2ab', '01a2d712-759a-74c8-b112-731a9f900d8c', '01a2d712-7596-7574-94c7-8104c18a1666', 'fix', '8b6089db15631a2b4c806bfb50d63530', 'pending', 1798761604250, 1798763404250, NULL, NULL, '[]', '{"approvers":["U0ANA"],"min_approvals":1,"while_firing":{"alertname":"Unsent"},"previews":[{"step":"restart","executor":"http","prompt":null,"config":{"method":"POST","url":"http://ops.example.com/restart/Unsent"},"host":"ops.example.com","hashes":{"/":"06ea705669dc6a40912ba3baf049bf0f","TARGET_URL":"67ace66e9c19c92527881fd6007da220"},"notes":[],"target":"967a2d2a87b065798e45490624645ef5"},{"step":"purge","executor":"http","prompt":null,"config":{"method":"DELETE","url":"http://ops.example.com/purge/Unsent"},"host":"ops.example.com","hashes":{"/":"7a549b12a71ff19a941a6cea45dfff54","TARGET_URL":"67ace66e9c19c92527881fd6007da220"},"notes":[],"target":"9939a72eeb187c29962e4b52e057a7f9"}],"only_undoes":false,"preview":{"step":"restart","executor":"http","prompt":null,"config":{"method":"POST","url":"http://ops.example.com/restart/Unsent"},"host":"ops.example.com","hashes":{"/":"06ea705669dc6a40912ba3baf049bf0f","TARGET_URL":"67ace66e9c19c92527881fd6007da220"},"notes":[],"target":"967a2d2a87b065798e45490624645ef5"},"key":"approval::ask","step":"ask","prompt":"Restart Unsent?","timeout_seconds":1800,"offer":{"step":"triage","round":0,"score":0.9,"summary":"looked at Unsent"}}');
INSERT INTO public.audit VALUES ('01a2ce8bdbd0-01a2d712-7514-746d-b148-ab16f7fb9f01', 1798761602000, 'operator:oncall', 'note', 'done', 'fix', '01a2d712-73d4-7188-8ebb-696beae139f4', NULL, 1, '{"via":"api","title":"Posted","labels":{"alertname":"Posted","p":"fix"},"reason":null,"details":{"text":"Seen before."}}');
INSERT INTO public.audit VALUES ('01a2ce8bdbd0-01a2d712-752b-7696-834e-71a2e08104ae', 1798761602000, 'operator:oncall', 'pause', 'done', NULL, NULL, NULL, 1, '{"via":"api","title":null,"labels":{},"reason":null,"details":{"matchers":["service=\"billing\""],"ends_at":1801440000000,"reason":"moving"}}');
INSERT INTO public.audit VALUES ('01a2ce8be788-01a2d712-7603-73ee-91a0-0c96a9b85c84', 1798761605000, 'operator:oncall', 'pause', 'done', NULL, NULL, NULL, 1, '{"via":"api","title":null,"labels":{},"reason":null,"details":{}}');
INSERT INTO public.incidents VALUES ('01a2d712-73d4-7188-8ebb-696beae139f4', 'c136ebaec8023133fac5404f3c1798c6', 'fix', 1, 'open', 'prometheus', 'alertmanager', 2, 1798761600000, 1798761600000, NULL, 1798761602000, NULL, NULL, '01a2d712-73db-7204-9153-b486e5275095', 1, 1798761600250, NULL, 0, 1, 1798761600000, NULL, 0, 1798848000000, '{"channel":"#incidents","mention":["S0ONCALL"],"quiet":false,"mode":"live","outage":"01a2d712-73d4-7188-8ebb-696beae139f4"}', '{"title":"Posted","summary":"Posted on some host","severity":null,"labels":{"alertname":"Posted","p":"fix"}}', 0, 0, NULL, 1, NULL, 1, NULL, NULL, NULL, 'fb6720128bd6620728ddb106ae981c7f', NULL, 0, 0);
INSERT INTO public.incidents VALUES ('01a2d712-7596-7574-94c7-8104c18a1666', '8511769c2a4da164f455b631df353bc1', 'fix', 1, 'open', 'prometheus', 'alertmanager', 2, 1798761603750, 1798761603750, NULL, 1798761604250, NULL, NULL, '01a2d712-759a-74c8-b112-731a9f900d8c', 1, 1798761603750, NULL, 0, 1, 1798761603750, NULL, 0, 1798848003750, '{"channel":"#incidents","mention":["S0ONCALL"],"quiet":false,"mode":"live","outage":"01a2d712-7596-7574-94c7-8104c18a1666"}', '{"title":"Unsent","summary":"Unsent on some host","severity":null,"labels":{"alertname":"Unsent","p":"fix"}}', 0, 0, NULL, 1, NULL, 1, NULL, NULL, NULL, '19bb52fd73df157f36ea416430b88213', NULL, 0, 2);
INSERT INTO public.incidents VALUES ('01a2d712-760d-771d-becf-bc474d755c99', 'b77543684d7c74c4773b99ef7d9e1f68', 'fix', 1, 'open', 'prometheus', 'alertmanager', 2, 1798761605000, 1798761605000, NULL, 1798761605000, NULL, NULL, '01a2d712-7614-777c-9d09-7affc5ce0830', 1, NULL, NULL, 0, 1, 1798761605000, NULL, 0, 1798848005000, '{"channel":"#incidents","mention":["S0ONCALL"],"quiet":false,"mode":"live","outage":"01a2d712-760d-771d-becf-bc474d755c99"}', '{"title":"Queued","summary":"Queued on some host","severity":null,"labels":{"alertname":"Queued","p":"fix"}}', 0, 0, NULL, 0, NULL, 1, NULL, NULL, NULL, 'ca4753754c1575e7392c56e05d38bb79', NULL, 0, 2);
INSERT INTO public.journal VALUES ('01a2d712-73db-7204-9153-b486e5275095', 'null', '{"id":"01a2d712-73db-7204-9153-b486e5275095","incident_id":"01a2d712-73d4-7188-8ebb-696beae139f4","started_by":"alert","started_at":1798761600250,"mode":"live","source":"alertmanager","alerts":[{"fingerprint":"aa1a5f8ba6ab43b4","labels":{"alertname":"Posted","p":"fix"},"annotations":{"summary":"Posted on some host"},"starts_at":"2027-01-01T00:00:00.000Z","values":{},"links":{}}],"lead":0,"related":[]}');
INSERT INTO public.journal VALUES ('01a2d712-73db-7204-9153-b486e5275095', '"call-1::triage"', '{"n":1,"at":1798761600750,"value":{"is":"output","output":{"confidence":0.9,"summary":"looked at Posted"},"tookMs":0}}');
INSERT INTO public.journal VALUES ('01a2d712-73db-7204-9153-b486e5275095', '"terms:approval::ask"', '{"n":2,"at":1798761600750,"value":{"is":"terms","approvers":null,"min_approvals":1,"on_reject":"abort","while_firing":{"alertname":"Posted"},"previews":[{"step":"restart","executor":"http","prompt":null,"config":{"method":"POST","url":"http://ops.example.com/restart/Posted"},"host":"ops.example.com","hashes":{"/":"819384c19aac320735f8a6927cc25f1c","TARGET_URL":"56d7f029bf8fc5ecb731f77916803537"},"notes":[],"target":"536082d2cb3ed4d184317d4f3e8f04b7"},{"step":"purge","executor":"http","prompt":null,"config":{"method":"DELETE","url":"http://ops.example.com/purge/Posted"},"host":"ops.example.com","hashes":{"/":"b2f2bb6350cdce4de38d773f8c74345e","TARGET_URL":"56d7f029bf8fc5ecb731f77916803537"},"notes":[],"target":"b38fa349dc3a4b867782bedf07d43a93"}],"only_undoes":false,"guardsSideEffects":true}}');
INSERT INTO public.journal VALUES ('01a2d712-759a-74c8-b112-731a9f900d8c', 'null', '{"id":"01a2d712-759a-74c8-b112-731a9f900d8c","incident_id":"01a2d712-7596-7574-94c7-8104c18a1666","started_by":"alert","started_at":1798761603750,"mode":"live","source":"alertmanager","alerts":[{"fingerprint":"9aed61581941e786","labels":{"alertname":"Unsent","p":"fix"},"annotations":{"summary":"Unsent on some host"},"starts_at":"2027-01-01T00:00:00.000Z","values":{},"links":{}}],"lead":0,"related":[]}');
INSERT INTO public.journal VALUES ('01a2d712-759a-74c8-b112-731a9f900d8c', '"call-1::triage"', '{"n":1,"at":1798761604000,"value":{"is":"output","output":{"confidence":0.9,"summary":"looked at Unsent"},"tookMs":0}}');
INSERT INTO public.journal VALUES ('01a2d712-759a-74c8-b112-731a9f900d8c', '"terms:approval::ask"', '{"n":2,"at":1798761604000,"value":{"is":"terms","approvers":null,"min_approvals":1,"on_reject":"abort","while_firing":{"alertname":"Unsent"},"previews":[{"step":"restart","executor":"http","prompt":null,"config":{"method":"POST","url":"http://ops.example.com/restart/Unsent"},"host":"ops.example.com","hashes":{"/":"06ea705669dc6a40912ba3baf049bf0f","TARGET_URL":"67ace66e9c19c92527881fd6007da220"},"notes":[],"target":"967a2d2a87b065798e45490624645ef5"},{"step":"purge","executor":"http","prompt":null,"config":{"method":"DELETE","url":"http://ops.example.com/purge/Unsent"},"host":"ops.example.com","hashes":{"/":"7a549b12a71ff19a941a6cea45dfff54","TARGET_URL":"67ace66e9c19c92527881fd6007da220"},"notes":[],"target":"9939a72eeb187c29962e4b52e057a7f9"}],"only_undoes":false,"guardsSideEffects":true}}');
INSERT INTO public.outage_members VALUES ('01a2d712-73d4-7188-8ebb-696beae139f4', '01a2d712-73d4-7188-8ebb-696beae139f4', 1798761600000, 0, 2, '0b8d26a4166f7d9fd20a3d3d20f80c46', 1, '01a2d712-73d4-7188-8ebb-696beae139f4');
INSERT INTO public.outage_members VALUES ('01a2d712-7596-7574-94c7-8104c18a1666', '01a2d712-7596-7574-94c7-8104c18a1666', 1798761600000, 0, 2, '0b8d26a4166f7d9fd20a3d3d20f80c46', 1, '01a2d712-7596-7574-94c7-8104c18a1666');
INSERT INTO public.outage_members VALUES ('01a2d712-760d-771d-becf-bc474d755c99', '01a2d712-760d-771d-becf-bc474d755c99', 1798761600000, 0, 2, '0b8d26a4166f7d9fd20a3d3d20f80c46', 1, '01a2d712-760d-771d-becf-bc474d755c99');
INSERT INTO public.outages VALUES ('01a2d712-73d4-7188-8ebb-696beae139f4', 'aa4ef796c9a73fe4648cc6c60e731722', 1798761900000, NULL, 1, 1, 1, 0, 1, '{"alertname":"Posted"}', '[{"room":"incidents","incident":"01a2d712-73d4-7188-8ebb-696beae139f4","channel":"#incidents"}]', '[]');
INSERT INTO public.outages VALUES ('01a2d712-7596-7574-94c7-8104c18a1666', '8bcd66d7e0f96cf6943b6488af87d933', 1798761903750, NULL, 1, 1, 1, 0, 1, '{"alertname":"Unsent"}', '[{"room":"incidents","incident":"01a2d712-7596-7574-94c7-8104c18a1666","channel":"#incidents"}]', '[]');
INSERT INTO public.outages VALUES ('01a2d712-760d-771d-becf-bc474d755c99', 'cd9b1d27165dc0b52e4ea66fe674f6e9', 1798761905000, NULL, 1, 1, 1, 0, 1, '{"alertname":"Queued"}', '[{"room":"incidents","incident":"01a2d712-760d-771d-becf-bc474d755c99","channel":"#incidents"}]', '[]');
INSERT INTO public.outbox VALUES ('01a2d712-7596-7574-94c7-8104c18a1666', 0, 'card', NULL, '#incidents', 'slack:#incidents', 10, 'pending', 1798761603750, 1798761603750, NULL, NULL, 5, 0, NULL, '{"error":"Slack: HTTP 503"}', '{"channel":"slack","lines":[[{"bold":"Firing: Unsent"},""],["Unsent on some host"],["p=fix"]]}', 0);
INSERT INTO public.outbox VALUES ('01a2d712-760d-771d-becf-bc474d755c99', 0, 'card', NULL, '#incidents', 'slack:#incidents', 10, 'pending', 1798761605000, 1798761605000, NULL, NULL, 1, 0, NULL, NULL, '{"channel":"slack","lines":[[{"bold":"Firing: Queued"},""],["Queued on some host"],["p=fix"]]}', 0);
INSERT INTO public.outbox VALUES ('01a2d712-73d4-7188-8ebb-696beae139f4', 1, 'approval', '01a2d712-747e-73f5-bc9f-edd3c0552fdc', '#incidents', 'edits', 0, 'delivered', 1798761601000, NULL, NULL, 1798761601750, 0, 0, '{"channel":"C01","ts":"1798761601.000002"}', NULL, '{"channel":"slack","lines":[[{"icon":"raised_hand"},{"bold":"Approval needed: Posted"}," at ",{"code":"ask"}],["It needs 1 approval."],[{"markdown":"Restart Posted?"}]],"broadcast":true,"mention":["S0ONCALL"]}', 0);
INSERT INTO public.outbox VALUES ('01a2d712-73d4-7188-8ebb-696beae139f4', 0, 'card', NULL, '#incidents', 'edits', 10, 'delivered', 1798761600000, NULL, NULL, 1798761600500, 6, 4, '{"channel":"C01","ts":"1798761600.000001"}', NULL, '{"channel":"slack","lines":[[{"bold":"Firing: Posted"},""],["Posted on some host"],["p=fix"]]}', 0);
INSERT INTO public.outbox VALUES ('01a2d712-73d4-7188-8ebb-696beae139f4', 2, 'acted', NULL, '#incidents', 'edits', 14, 'delivered', 1798761602000, NULL, NULL, 1798761603500, 0, 0, '{"channel":"C01","ts":"1798761603.000003"}', NULL, '{"channel":"slack","lines":[["Note by ",{"person":"operator:oncall"},": Seen before."]],"broadcast":false,"mention":[]}', 0);
INSERT INTO public.outbox VALUES ('01a2d712-7596-7574-94c7-8104c18a1666', 1, 'approval', '01a2d712-75d9-73b4-8d22-bd20bc1ad2ab', '#incidents', 'slack:#incidents', 0, 'pending', 1798761604500, 1798761604500, 1798761904500, NULL, 0, 0, NULL, NULL, '{"channel":"slack","lines":[[{"icon":"raised_hand"},{"bold":"Approval needed: Unsent"}," at ",{"code":"ask"}],["It needs 1 approval."],[{"markdown":"Restart Unsent?"}]],"broadcast":true,"mention":["S0ONCALL"]}', 0);
INSERT INTO public.outbox_lanes VALUES ('slack:#incidents', 7, '{"id":"01a2d712-75e3-739b-992a-288a93f3e324","at":1798761604750,"channel":"#incidents","thread_ts":null,"digest":false,"announcement":false,"messages":[{"incident_id":"01a2d712-7596-7574-94c7-8104c18a1666","seq":0,"revision":2}]}');
INSERT INTO public.pauses VALUES ('01a2d712-7527-74f7-ace0-e03903940fb4', NULL, 1798761602000, 1801440000000, NULL, '["service=\"billing\""]', '{"by":"operator:oncall","reason":"moving"}');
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
INSERT INTO public.remarks VALUES ('01a2d712-750c-72cf-bdd9-0271e98e34d7', '01a2d712-73d4-7188-8ebb-696beae139f4', '01a2d712-750c-72cf-bdd9-0271e98e34d7', 'note', 1798761602000, '{"by":"operator:oncall","text":"Seen before."}', 0, NULL);
INSERT INTO public.runs VALUES ('01a2d712-73db-7204-9153-b486e5275095', '01a2d712-73d4-7188-8ebb-696beae139f4', 'fix', '90333e10bfa25c879aa74632b737a6a3c091d01733ccb6036f2717a8f470501b', 'waiting', 2, 'alert', 1798761600000, 1798761600250, NULL, 2, 0, NULL, NULL, '{"answer":{"summary":"looked at Posted","score":0.9},"finished":1,"current":["ask"]}', NULL, '{"title":"Posted","severity":null}', NULL, NULL, NULL, NULL, 0, NULL, 0);
INSERT INTO public.runs VALUES ('01a2d712-759a-74c8-b112-731a9f900d8c', '01a2d712-7596-7574-94c7-8104c18a1666', 'fix', '90333e10bfa25c879aa74632b737a6a3c091d01733ccb6036f2717a8f470501b', 'waiting', 2, 'alert', 1798761603750, 1798761603750, NULL, 2, 0, NULL, NULL, '{"answer":{"summary":"looked at Unsent","score":0.9},"finished":1,"current":["ask"]}', NULL, '{"title":"Unsent","severity":null}', NULL, NULL, NULL, NULL, 0, NULL, 0);
INSERT INTO public.runs VALUES ('01a2d712-7614-777c-9d09-7affc5ce0830', '01a2d712-760d-771d-becf-bc474d755c99', 'fix', '90333e10bfa25c879aa74632b737a6a3c091d01733ccb6036f2717a8f470501b', 'queued', 2, 'alert', 1798761605000, NULL, NULL, 0, 0, 1798761605000, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, 0);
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
INSERT INTO public.schema_version VALUES (15);
INSERT INTO public.schema_version VALUES (16);
INSERT INTO public.schema_version VALUES (17);
INSERT INTO public.schema_version VALUES (18);
INSERT INTO public.schema_version VALUES (19);
INSERT INTO public.schema_version VALUES (20);
INSERT INTO public.schema_version VALUES (21);
INSERT INTO public.search_places VALUES ('1:0', '01a2d712-73d4-7188-8ebb-696beae139f4', '01a2d712-73d4-7188-8ebb-696beae139f4', 1798761600000);
INSERT INTO public.search_places VALUES ('1:4096', '01a2d712-73db-7204-9153-b486e5275095', '01a2d712-73d4-7188-8ebb-696beae139f4', 1798761600000);
INSERT INTO public.search_segments VALUES (1, 1, 1, 1, '6c959d', '{"incidents":{"ids":["01a2d712-73d4-7188-8ebb-696beae139f4","01a2d712-73d4-7188-8ebb-696beae139f4"],"times":[1798761600000,1798761600000]},"runs":{"ids":["01a2d712-73db-7204-9153-b486e5275095","01a2d712-73db-7204-9153-b486e5275095"],"times":[1798761600000,1798761600000]}}');
INSERT INTO public.search_shards VALUES ('1:s', 0, '["open"]', '[[0]]');
INSERT INTO public.search_shards VALUES ('1:p', 1, '["fix"]', '[[0]]');
INSERT INTO public.search_shards VALUES ('1:w', 2, '["FIX","POSTED","ON","SOME","HOST"]', '[[0],[0],[0],[0],[0]]');
INSERT INTO public.search_shards VALUES ('1:rs', 3, '["unfinished"]', '[[4096]]');
INSERT INTO public.search_shards VALUES ('1:k', 4, '["2"]', '[[4096]]');
INSERT INTO public.search_shards VALUES ('1:09c1a547d2666ec2c96885cdf660607c', 5, '["Posted"]', '[[4096]]');
INSERT INTO public.search_shards VALUES ('1:1fb680aa1ed965bc09f024abd808fad4', 6, '["fix"]', '[[4096]]');
INSERT INTO public.settings VALUES ('clock', '{"at":1798761600000,"stepped_ms":0,"machines":{"virtual":{"uptime_ms":1798761600000,"at":1798761600000}}}');
INSERT INTO public.settings VALUES ('pipelines', '{"versions":[{"name":"fix","sha256":"90333e10bfa25c879aa74632b737a6a3c091d01733ccb6036f2717a8f470501b"},{"name":"triage","sha256":"b87ba6134c2ef308bfb5e4e235044db9a329ec72b69ad158bce7b7f3de2f2723"}]}');
INSERT INTO public.settings VALUES ('write_probe', '{"at":1798761600000}');
INSERT INTO public.settings VALUES ('delivering', '{"at":1798761605000}');
INSERT INTO public.settings VALUES ('paused', '{"by":"operator:oncall","at":1798761605000}');
ALTER TABLE ONLY public.alerts
    ADD CONSTRAINT alerts_pkey PRIMARY KEY (incident_id, key);
ALTER TABLE ONLY public.approvals
    ADD CONSTRAINT approvals_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.audit
    ADD CONSTRAINT audit_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.daily_totals
    ADD CONSTRAINT daily_totals_pkey PRIMARY KEY (day, pipeline, measure, part);
ALTER TABLE ONLY public.held_webhooks
    ADD CONSTRAINT held_webhooks_pkey PRIMARY KEY (outage_id, waits_for, key);
ALTER TABLE ONLY public.holds
    ADD CONSTRAINT holds_pkey PRIMARY KEY (incident_id, pause_id);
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
ALTER TABLE ONLY public.outage_members
    ADD CONSTRAINT outage_members_pkey PRIMARY KEY (incident_id);
ALTER TABLE ONLY public.outage_pages
    ADD CONSTRAINT outage_pages_pkey PRIMARY KEY (outage_id, page_key, pager, team);
ALTER TABLE ONLY public.outages
    ADD CONSTRAINT outages_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.outbox_lanes
    ADD CONSTRAINT outbox_lanes_pkey PRIMARY KEY (lane);
ALTER TABLE ONLY public.outbox
    ADD CONSTRAINT outbox_pkey PRIMARY KEY (incident_id, seq);
ALTER TABLE ONLY public.pauses
    ADD CONSTRAINT pauses_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.pipeline_versions
    ADD CONSTRAINT pipeline_versions_pkey PRIMARY KEY (name, sha256);
ALTER TABLE ONLY public.remarks
    ADD CONSTRAINT remarks_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.replicas
    ADD CONSTRAINT replicas_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.resolves
    ADD CONSTRAINT resolves_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.results
    ADD CONSTRAINT results_pkey PRIMARY KEY (run_id);
ALTER TABLE ONLY public.runs
    ADD CONSTRAINT runs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.schedules
    ADD CONSTRAINT schedules_pkey PRIMARY KEY (pipeline);
ALTER TABLE ONLY public.search_places
    ADD CONSTRAINT search_places_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.search_removed
    ADD CONSTRAINT search_removed_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.search_segments
    ADD CONSTRAINT search_segments_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.search_shards
    ADD CONSTRAINT search_shards_pkey PRIMARY KEY (key, part);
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
CREATE INDEX audit_by_action ON public.audit USING btree (action, id) WHERE (action IS NOT NULL);
CREATE INDEX audit_by_incident_id ON public.audit USING btree (incident_id, id) WHERE (incident_id IS NOT NULL);
CREATE INDEX audit_by_outcome ON public.audit USING btree (outcome, id) WHERE (outcome IS NOT NULL);
CREATE INDEX audit_by_pipeline ON public.audit USING btree (pipeline, id) WHERE (pipeline IS NOT NULL);
CREATE INDEX audit_by_run_id ON public.audit USING btree (run_id, id) WHERE (run_id IS NOT NULL);
CREATE INDEX audit_by_who ON public.audit USING btree (who, id) WHERE (who IS NOT NULL);
CREATE INDEX cards_by_place ON public.outbox USING btree (place) WHERE ((seq = 0) AND (place IS NOT NULL));
CREATE INDEX holds_of_pause ON public.holds USING btree (pause_id);
CREATE INDEX incidents_by_both ON public.incidents USING btree (pipeline, status, id);
CREATE INDEX incidents_by_history ON public.incidents USING btree (history_key, id, opened_at);
CREATE INDEX incidents_by_pipeline ON public.incidents USING btree (pipeline, id);
CREATE INDEX incidents_by_status ON public.incidents USING btree (status, id);
CREATE INDEX incidents_closed ON public.incidents USING btree (closed_at) WHERE (closed_at IS NOT NULL);
CREATE INDEX incidents_critical ON public.incidents USING btree (critical_since) WHERE (critical_since IS NOT NULL);
CREATE INDEX incidents_due ON public.incidents USING btree (due_at) WHERE (due_at IS NOT NULL);
CREATE INDEX incidents_to_check ON public.incidents USING btree (check_at) WHERE (check_at IS NOT NULL);
CREATE INDEX incidents_unattended ON public.incidents USING btree (rank, id DESC) WHERE (needs_person = 1);
CREATE INDEX incidents_unindexed ON public.incidents USING btree (id) WHERE (unindexed > 0);
CREATE INDEX members_by_urgency ON public.outage_members USING btree (outage_id, state, rank, began_at);
CREATE INDEX members_in_order ON public.outage_members USING btree (outage_id, began_at, incident_id);
CREATE INDEX members_of_card ON public.outage_members USING btree (card, state, rank, began_at);
CREATE UNIQUE INDEX one_approval_per_step ON public.approvals USING btree (run_id, key);
CREATE UNIQUE INDEX one_incident_per_alert ON public.alerts USING btree (key) WHERE (is_latest = 1);
CREATE UNIQUE INDEX one_incident_per_group ON public.incidents USING btree (group_key, COALESCE(pipeline, ''::text)) WHERE (is_latest = 1);
CREATE UNIQUE INDEX one_outage_per_key ON public.outages USING btree (key) WHERE (key IS NOT NULL);
CREATE UNIQUE INDEX one_queued_run ON public.runs USING btree (incident_id) WHERE (status = 'queued'::text);
CREATE INDEX outbox_alarms ON public.outbox USING btree (alarm_at) WHERE (alarm_at IS NOT NULL);
CREATE INDEX outbox_pending ON public.outbox USING btree (created_at) WHERE (status = 'pending'::text);
CREATE INDEX outbox_unsent_pages ON public.outbox USING btree (subject) WHERE ((subject IS NOT NULL) AND (status = 'pending'::text));
CREATE INDEX outbox_waiting ON public.outbox USING btree (lane, priority, due_at) WHERE (due_at IS NOT NULL);
CREATE UNIQUE INDEX remarks_by_key ON public.remarks USING btree (key);
CREATE INDEX remarks_of_incident ON public.remarks USING btree (incident_id, id);
CREATE INDEX resolves_by_age ON public.resolves USING btree (seen_at);
CREATE INDEX runs_by_both ON public.runs USING btree (pipeline, status, id);
CREATE INDEX runs_by_pipeline ON public.runs USING btree (pipeline, id);
CREATE INDEX runs_by_status ON public.runs USING btree (status, id);
CREATE INDEX runs_due ON public.runs USING btree (due_at) WHERE (due_at IS NOT NULL);
CREATE INDEX runs_in_line ON public.runs USING btree (waits_for, wait_priority, id) WHERE (waits_for IS NOT NULL);
CREATE INDEX runs_of_incident ON public.runs USING btree (incident_id, id);
CREATE INDEX runs_to_mark ON public.runs USING btree (id) WHERE (to_mark = 1);
CREATE INDEX runs_to_mark_by_pipeline ON public.runs USING btree (pipeline, id) WHERE (to_mark = 1);
CREATE INDEX search_places_of_incident ON public.search_places USING btree (incident_id);
CREATE INDEX side_effects_by_step ON public.side_effects USING btree (step_key, sent_at);
CREATE INDEX side_effects_by_target ON public.side_effects USING btree (target, sent_at);
CREATE INDEX track_records_of_pipeline ON public.track_records USING btree (pipeline, marked_at);
CREATE INDEX verdicts_of_incident ON public.marked_verdicts USING btree (incident_id);
CREATE INDEX verdicts_of_record ON public.marked_verdicts USING btree (record_key, marked_at, run_id, key, score, is_right);
CREATE INDEX waiting_questions ON public.remarks USING btree (id) WHERE ((kind = 'question'::text) AND (answer IS NULL));
