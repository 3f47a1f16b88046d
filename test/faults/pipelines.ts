export const TEAMS = ['red', 'green', 'blue', 'amber'];

/** Every step after the first names its run, and the answer and the version of the pipeline that it builds on. */
export function pipelinesOf(version, targetUrl) {
  const basis = `{{ pipeline_run_id }}/{{ steps.triage.summary }}-v${version}`;
  const agent = (name, rest) => ({
    name,
    executor: 'gateway',
    executor_config: { agent: name },
    prompt_template: `{{ labels.alertname }} {{ labels.pod }} ${rest}`,
    side_effect: false,
    timeout_seconds: 6,
    on_error: 'retry',
    retry_delay_seconds: 0.2,
  });
  const triage = agent('triage', '{{ labels.kind }}');
  const checks = { parallel: { name: 'checks', steps: [agent('logs', basis), agent('metrics', basis)] } };
  const prompt_template = 'Restart {{ labels.alertname }} {{ labels.pod }}?';
  const human = { name: 'sign-off', executor: 'human', prompt_template };
  const url = `${targetUrl}/{{ labels.alertname }}/{{ labels.pod }}/${basis}`;
  // The hourly limit would refuse nearly all, and so hide one that is sent twice.
  const restart = { name: 'restart', executor: 'http', executor_config: { method: 'POST', url }, max_per_hour: 0 };
  const kinds = {
    look: [triage, checks],
    fix: [triage, checks, restart, agent('verify', basis)],
    share: [triage, { ...restart, target: '{{ labels.service }}' }],
    doubt: [triage, restart],
    ask: [triage, checks, human, restart],
  };
  return TEAMS.flatMap((team) =>
    Object.entries(kinds).map(([kind, steps]) => [
      `${kind}-${team}`,
      { trigger: { match: { kind, team } }, slack: { channel: `#${team}`, quiet: true }, steps },
    ]),
  );
}
