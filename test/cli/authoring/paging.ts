import { readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { scratch } from '../../support/scratch.js';
import { runCommand } from '../../support/tocsin.js';

const PIPELINE = `trigger: {}
steps:
  - { name: look, executor: gateway, executor_config: { agent: a }, prompt_template: Look., timeout_seconds: 2000 }
  - { name: ask, executor: human, prompt_template: Go? }`;

const TESTS = `alert: { labels: { severity: critical } }
script: { look: { answer: { confidence: 1, summary: x } }, ask: { approval: approve, after_seconds: 1000 } }
tests:
  - name: a critical approval pages, and needs no escalation
    expect:
      messages:
        - { kind: approval, channel: webhook, request: { json: { event_action: trigger } }, count: 1 }
        - { kind: escalation, count: 0 }
  - name: a warning's does not
    alert: { labels: { severity: warning } }
    expect: { messages: [{ channel: webhook, count: 0 }, { kind: approval, mention: [here], count: 1 }] }
  - name: a slow critical run escalates meanwhile
    script: { look: { answer: { confidence: 1, summary: x }, after_seconds: 901 } }
    expect: { messages: [{ kind: escalation, mention: [here], text: Its run has not ended, count: 1 }] }`;

test('tocsin test sees the pages of approvals and the escalation of a critical incident', async () => {
  const site = scratch({
    'config/tocsin.yaml': `${readFileSync('examples/notifications/pagerduty.yaml', 'utf8')}slack: { mention: [here] }`,
    'pipelines/fix.yaml': PIPELINE,
    'pipelines/fix.test.yaml': TESTS,
  });
  const result = await runCommand(['test'], { cwd: site.dir }).finally(site.remove);
  expect(result).toMatchObject({ code: 0, stdout: expect.stringContaining('3 tests passed') });
});

test('tocsin test keeps a quiet pipeline out of Slack until it needs a person', async () => {
  const site = scratch({
    'config/tocsin.yaml': 'slack: { mention: [here] }',
    'pipelines/look.yaml': `trigger: {}
slack: { quiet: true }
steps:
  - { name: look, executor: gateway, executor_config: { agent: sre }, prompt_template: Look, confidence_threshold: 0.7 }`,
    'pipelines/look.test.yaml': `alert: { labels: { severity: warning } }
tests:
  - name: a sure answer goes to the log
    script: { look: { answer: { confidence: 1, summary: x } } }
    expect: { messages: [{ channel: slack, count: 0 }, { kind: ending, channel: log, count: 1 }] }
  - name: a doubtful one calls people
    script: { look: { answer: { confidence: 0.1, summary: x } } }
    expect: { messages: [{ kind: escalation, channel: slack, mention: [here], count: 1 }] }`,
  });
  const result = await runCommand(['test'], { cwd: site.dir }).finally(site.remove);
  expect(result).toMatchObject({ code: 0, stdout: expect.stringContaining('2 tests passed') });
});
