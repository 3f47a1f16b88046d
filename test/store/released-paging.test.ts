import { readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { DatabaseSync } from '@photostructure/sqlite';
import { parse } from 'yaml';
import { group, resolved } from '../support/alerts.js';
import { scratch } from '../support/scratch.js';
import { startSlack } from '../support/slack.js';
import { startTarget } from '../support/target.js';
import { startTocsin } from '../support/tocsin.js';
import { until } from '../support/until.js';

const CART = '01a2d4f5-f14b-766c-b532-a3173c2a6382';
const CHECKOUT = '01a2d4f5-f1b0-72d8-9e30-1843e64eab98';

/** Both incidents are critical and 20 minutes old. Nobody was called to cart; checkout was paged, and its request is unsent. */
function asLeftBehind(card, now) {
  const place = JSON.stringify({ channel: card.channel, ts: card.ts });
  return `
    update incidents set rank = 0, opened_at = ${now - 1_200_000}, last_seen_at = ${now},
      audience = replace(audience, '[]', '["here","U0ANA"]');
    delete from outbox where incident_id = '${CART}';
    update outbox set seq = 0, lane = 'edits', destination = '#incidents', place = '${place}' where seq = 1;
    update outbox set lane = 'slack:#incidents', destination = '#incidents', status = 'pending', due_at = ${now},
      created_at = ${now}, subject = (select id from approvals where status = 'pending'),
      content = replace(content, '"log"', '"slack","broadcast":true,"mention":["here","U0ANA"]') where seq = 2;
    insert into outbox values ('${CHECKOUT}', 3, 'escalation', null, 'pager', 'webhook:pager', 4, 'delivered', ${now},
      null, null, ${now}, 0, 1, null, null, '{"channel":"webhook","lines":[]}');`;
}

test('what schema 4 left open is escalated, announced and resolved under its old key', async () => {
  const [slack, pager, folder] = [await startSlack(), await startTarget(), scratch()];
  const card = slack.call('chat.postMessage', { channel: '#incidents', text: 'Firing: Down' });
  const file = folder.write('tocsin.db', '');
  const db = new DatabaseSync(file);
  db.exec(readFileSync('test/store/released/schema-4.sql', 'utf8') + asLeftBehind(card, Date.now()));
  db.close();
  const tocsin = await startTocsin({
    env: { PAGERDUTY_URL: pager.url, PAGERDUTY_ROUTING_KEY: 'R0UT1NGKEY0123456789ABCDEF012345' },
    config: {
      ...parse(readFileSync('examples/notifications/pagerduty.yaml', 'utf8')),
      database: { url: `sqlite:${file}` },
      slack: slack.config,
    },
  });
  try {
    const notifying = (whom) => slack.messages.filter(({ notified }) => notified.includes(whom));
    await until('both replies', () => notifying('U0ANA').length === 2);
    const announced = notifying('here').map(({ body }) => body);
    expect(announced.join().match(/Approval needed|Escalated/g)).toEqual(['Approval needed', 'Escalated']);

    const checkout = { alertname: 'Down', service: 'checkout' };
    await tocsin.send(group('2', [resolved(checkout)]));
    await until('the resolve', () => pager.requests.length >= 2);
    expect(pager.requests.map(({ body }) => JSON.parse(body))).toMatchObject([
      { event_action: 'trigger', dedup_key: `tocsin-${CART}` },
      { event_action: 'resolve', dedup_key: `tocsin-${CHECKOUT}` },
    ]);
  } finally {
    await Promise.all([tocsin.close(), slack.close(), pager.close()]);
    folder.remove();
  }
});
