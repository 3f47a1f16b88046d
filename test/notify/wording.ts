import { describe, expect, test } from '@jest/globals';
import { markup } from '../../src/notify/channels/slack/mrkdwn.js';
import { layOut } from '../../src/notify/channels/slack/layout.js';
import { compileTemplate } from '../../src/pipeline/template/index.js';
import { html } from '../../src/web/console/html.js';
import { showMarkdown } from '../../src/web/console/parts/markdown.js';
import { firing, group, payload } from '../support/alerts.js';
import { signOff, startWorld, triage } from './world.js';

const ANSWER = [
  '## Likely cause',
  '**Out of memory** in `cart-0` <!channel>',
  '',
  '- see [the graph](https://grafana.example.com/d/x?a=1&b=2)',
  '- then run:',
  '```sh',
  'kubectl logs cart-0 | grep "<oom>"',
  '```',
].join('\n');
const IN_SLACK = [
  '*Likely cause*',
  '*Out of memory* in `cart-0` &lt;!channel&gt;',
  '• see the graph (<https://grafana.example.com/d/x?a=1&amp;b=2>)',
  '• then run:',
  '```',
  'kubectl logs cart-0 | grep "&lt;oom&gt;"',
  '```',
].join('\n');

const volume = (claim, left) =>
  firing(
    { alertname: 'VolumeFillingUp', severity: 'warning', claim },
    { annotations: { summary: 'A volume is filling up.', description: `${claim} has ${left} left.` } },
  );

describe('the card says what the alert says', () => {
  test('the figures are taken from wherever the rule set keeps them', async () => {
    const { tocsin, fire, posted } = await startWorld();
    await tocsin.send(group('one', [volume('orders', '2.1%')]));
    expect((await posted('orders has')).body).toContain('A volume is filling up.\norders has 2.1% left.\nclaim=orders');

    const description = 'Disk is almost full (< 10% left)\n  VALUE = 7.3\n  LABELS = map[device:/dev/sda1]';
    await fire('Disk', {}, { summary: 'Out of disk (instance db1)', description });
    expect((await posted('Firing: Disk')).body).toContain(
      '\nDisk is almost full (&lt; 10% left) VALUE = 7.3\np=triage',
    );

    await fire('Mixin', {}, { message: 'p99 is 4.2s', dashboard_url: 'https://grafana.example.com/d/m' });
    const { body } = await posted('Firing: Mixin');
    expect(body.split('p99 is 4.2s')).toHaveLength(2);
    expect(body).toContain('<https://grafana.example.com/d/m|Dashboard (grafana.example.com)>');
  });

  test("in a group, each alert's figures stand beside it", async () => {
    const { tocsin, posted } = await startWorld();
    await tocsin.send(group('g', [volume('a', '3%'), volume('b', '9%')]));
    const card = await posted('2 alerts');
    expect(card.body.split('A volume is filling up.')).toHaveLength(2);
    expect(card.body).toContain('• claim=a\n    a has 3% left.');
    expect(card.body).toContain('• claim=b\n    b has 9% left.');
    await tocsin.send(group('g', [volume('a', '3%'), volume('b', '9%'), volume('c', '1%')]));
    expect((await posted('1 new alert')).body).toContain('c has 1% left.');
  });

  test('a rule that keeps its words under other names is not left with only its name', async () => {
    const { tocsin, posted } = await startWorld();
    const annotations = {
      Summary: 'db-1 is 97% full',
      text: 'Full by noon',
      __orgId__: '1',
      wiki: 'https://w.example',
    };
    await tocsin.send(group('own', [{ ...firing({ alertname: 'Own' }), annotations }]));
    const { body } = await posted('Firing: Own');
    expect(body).toContain('Summary: db-1 is 97% full\ntext: Full by noon\n');
    expect(body).not.toMatch(/__orgId__|wiki/);
  });

  test('without Slack, the log has the figures', async () => {
    const { tocsin, messagesOf } = await startWorld({ slack: null });
    const [incident] = await tocsin.send(group('one', [volume('orders', '2.1%')]));
    expect((await messagesOf(incident))[0].text).toContain('orders has 2.1% left.');
  });

  test.each([
    ['01-firing', 'cart p95 is over 1.5s\nValues: B=2.31, C=1\n'],
    ['05-datasource-nodata', '\nGrafana got no data for the rule "High p95 latency".\n'],
    ['06-datasource-error', '\nGrafana could not evaluate the rule "High p95 latency".\nquery A failed: metrics.'],
  ])("Grafana's %s", async (name, said) => {
    const { tocsin, posted } = await startWorld();
    await tocsin.send(payload(`grafana/${name}`));
    const { body } = await posted('Firing');
    expect(body).toContain(said);
    expect(body).not.toMatch(/\[no value\]|=-1/);
  });

  test('a rule that fires under its own name on an error, and a resolve that is no recovery', async () => {
    const { tocsin, fire, posted } = await startWorld();
    await fire('Latency', {}, { summary: 'p95 is too high', grafana_state_reason: 'Error', Error: 'timed out' });
    expect((await posted('Latency')).body).toContain('Grafana could not evaluate the rule "Latency".\ntimed out');
    await tocsin.send(payload('grafana/01-firing'));
    await tocsin.send(payload('grafana/08-resolved-missing-series'));
    await posted(/Resolved: High p95 latency.*its series has gone, so it may not have recovered/s);
  });
});

describe('Markdown', () => {
  test('an answer is formatted wherever it is shown, and no message has it twice', async () => {
    const end = { end: { status: 'escalated', reason: '{{ steps.triage.summary }}' } };
    const pipelines = { told: { steps: [triage, end] }, asks: { steps: [signOff()] } };
    const { slack, fire, posted, drained } = await startWorld({ pipelines });
    await fire('Unsure', { score: '0.4' }, { summary: 'Cart is down', finding: ANSWER });
    await fire('Told', { p: 'told' }, { summary: 'Cart is down', finding: ANSWER });
    await fire('Asks', { p: 'asks' }, { summary: 'Cart is down', question: `\n${ANSWER}` });
    for (const head of ['Escalated: Unsure', 'Escalated: Told', 'Approval needed: Asks']) {
      expect((await posted(head)).body).toContain(IN_SLACK);
    }
    await drained();
    expect(slack.find('Firing: Told').body).toContain('*Likely cause* · *Out of memory* in `cart-0`');
    for (const { body, notified } of slack.messages) {
      expect(body.split('Out of memory').length).toBeLessThan(3);
      expect(notified).not.toContain('channel');
    }
  });

  test.each([
    ['[https://bank.example](https://evil.example/a)', 'https://bank.example (<https://evil.example/a>)'],
    ['![all is well](https://evil.example/a.png)', 'all is well (<https://evil.example/a.png>)'],
    ['<https://evil.example/a|the bank>', '&lt;https://evil.example/a|the bank&gt;'],
    ['[x](https://bank.example@evil.example)', '[x](https://bank.example@evil.example)'],
    ['[x](!channel) [y](@U0EVE) [z](javascript:alert(1))', '[x](!channel) [y](@U0EVE) [z](javascript:alert(1))'],
    ['&lt;!here&gt; &#60;!here&#62;', '&amp;lt;!here&amp;gt; &amp;#60;!here&amp;#62;'],
    ['*slow* and ~~gone~~\r\n\r\n> quoted', '_slow_ and ~gone~\n&gt; quoted'],
    ['## A **b**', '*A b*'],
    ['200. fine\n503. not\n     - why', '200. fine\n503. not\n    • why'],
    ['| pod | restarts |\n|-|-|\n| cart-0 | **7** |', '```\npod     restarts\ncart-0  7\n```'],
  ])('%j in Slack', (markdown, shown) => {
    expect(markup([{ markdown }])).toBe(shown);
  });

  test.each([
    'rate(a[5m])*100 / rate(b[5m])*100',
    'rm /var/*/cache/* and *.a.com,*.b.com',
    '{__name__=~"api\\.v1"} in kube_pod_info',
    'from ~5s to~9s',
    '[error]: timeout',
    '- '.repeat(4000) + 'x',
  ])('what is meant literally stays: %#', (markdown) => {
    expect(markup([{ markdown }])).toBe(markdown);
  });

  test("a template's data is formatted too, except inside the author's own markup", () => {
    const template = compileTemplate('<!here> {{ said }} `{{ said }}` <https://x.example|{{ said }}>');
    expect(markup([{ template: template.parts({ said: '**a**' }) }])).toBe(
      '<!here> *a* `**a**` <https://x.example|**a**>',
    );
  });

  test('code that spans sections is code in each', () => {
    const markdown = `\`\`\`\n${'a line of the log\n'.repeat(300)}\`\`\``;
    const texts = layOut({ lines: [[{ markdown }]], fullUrl: null }).blocks.map(({ text }) => text.text);
    expect(texts).toEqual([expect.stringMatching(/^```[^`]+```$/), expect.stringMatching(/^```[^`]+```$/)]);
  });

  test('the console shows it, with no HTML and no hidden link', () => {
    const { markup: page } = html`${showMarkdown(`${ANSWER}\n<img src=x onerror=alert(1)> [x](javascript:alert(1))`)}`;
    expect(page).toContain('<h4>Likely cause</h4><p><strong>Out of memory</strong> in <code>cart-0</code>');
    expect(page).toMatch(/<li><p>see the graph \(<a href="(https:[^"]+)"[^>]*>\1<\/a>\)/);
    expect(page).toContain('<pre><code>kubectl logs cart-0 | grep &quot;&lt;oom&gt;&quot;</code></pre>');
    expect(page).toContain('&lt;img src=x onerror=alert(1)&gt; [x](javascript:alert(1))');
  });
});
