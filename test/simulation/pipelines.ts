// What the simulated teams wrote. Each side effect carries its run's id, so that the checks can tell whose it is.
export const TENANT = 'tenant-4f9c1e7a';
export const MAX_PER_HOUR = 4;

const agent = (name) => ({
  name,
  executor: 'gateway',
  executor_config: { agent: name },
  prompt_template: '{{ pipeline_run_id }} {{ labels.tenant }} {{ labels.stage }}',
});
const triage = agent('triage');
const ask = (keys = {}) => ({ name: 'ask', executor: 'human', prompt_template: 'Go, {{ labels.tenant }}?', ...keys });
const act = (method, name, keys = {}, service = 'labels.service') => ({
  name,
  executor: 'http',
  executor_config: {
    method,
    url: `\${OPS_URL}/${name}/{{ ${service} }}`,
    // The token happens to equal a label, and so does the stage.
    headers: { authorization: 'Bearer ${OPS_TOKEN}', 'x-stage': '${STAGE}', 'x-run': '{{ pipeline_run_id }}' },
  },
  ...keys,
});

const STEPS = {
  asked: [triage, ask(), act('POST', 'restart', { when: "labels.service != 'cart'" }), act('DELETE', 'purge')],
  each: [
    triage,
    {
      fan_out: {
        name: 'services',
        over: "alerts | map(attribute='labels.service') | list",
        as: 'service',
        steps: [ask({ executor_config: { on_reject: 'stop' } }), act('POST', 'revert', {}, 'service')],
      },
    },
  ],
  unasked: [triage, act('POST', 'scale', { max_per_hour: MAX_PER_HOUR })],
  guarded: [
    triage,
    ask({ when: `labels.stage == 'production' and labels.tenant == '${TENANT}'` }),
    act('POST', 'wipe'),
  ],
  undone: [act('POST', 'drain'), triage, act('POST', 'uncordon', { undoes: 'drain' })],
  outside: [agent('rollback')],
  quiet: [triage],
};

export const PIPELINES = Object.fromEntries(
  Object.entries(STEPS).map(([alertname, steps]) => [alertname, { trigger: { match: { alertname } }, steps }]),
);

/** A group for each pipeline, and several that act unasked on the same services. */
export const GROUPS = [...Object.keys(STEPS), 'unasked', 'unasked'].map((alertname, zone) => ({
  alertname,
  zone: `zone-${zone}`,
}));

export const SERVICES = { db: 'warning', cart: 'warning', web: 'critical' };
