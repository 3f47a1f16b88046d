import { stringify } from 'yaml';
import { SENDER_TOKEN } from '../support/client.js';
import { requireProgram } from '../support/programs.js';
import { startPrometheus } from '../support/prometheus.js';
import { use } from '../support/use.js';
import { start } from './package/programs.js';

/** A real Prometheus that scrapes `target` and has one `rule`, and a real Alertmanager at `alertmanager` that tells tocsin. */
export async function startAlerting({ tocsin, alertmanager, target, rule, groupBy, groupWait = '0s' }) {
  const webhook = { url: `${tocsin.url}/webhook`, http_config: { authorization: { credentials: SENDER_TOKEN } } };
  const timing = { group_wait: groupWait, group_interval: '1s', repeat_interval: '1s' };
  const routing = {
    route: { receiver: 'tocsin', group_by: groupBy, ...timing },
    receivers: [{ name: 'tocsin', webhook_configs: [webhook] }],
  };
  const program = await use(
    start(requireProgram('prometheus-alertmanager', 'prometheus-alertmanager'), [
      `--config.file=${tocsin.site.write('alertmanager.yml', stringify(routing))}`,
      `--web.listen-address=${alertmanager}`,
      `--storage.path=${tocsin.site.dir}/alertmanager`,
      '--cluster.listen-address=',
    ]),
  );
  await program.until('Alertmanager', async () => (await fetch(`http://${alertmanager}/-/ready`)).ok);
  const config = {
    global: { scrape_interval: '1s', evaluation_interval: '1s' },
    rule_files: ['rules.yml'],
    alerting: { alertmanagers: [{ static_configs: [{ targets: [alertmanager] }] }] },
    scrape_configs: [{ job_name: 'shop', static_configs: [{ targets: [target] }] }],
  };
  return use(
    startPrometheus({ config, files: { 'rules.yml': stringify({ groups: [{ name: 'shop', rules: [rule] }] }) } }),
  );
}
