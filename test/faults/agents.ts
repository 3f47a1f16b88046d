// The agents behind the gateway, and the two ways in which they misbehave.
import { setTimeout as delay } from 'node:timers/promises';
import { startGateway } from '../support/gateway.js';
import { diceFor } from './dice.js';

const HUGE_RESULTS = 30;
const HUGE_RESULT = 'a line of log..\n'.repeat((5 * 1024 * 1024) / 16);

export async function startAgents(record) {
  const dice = diceFor(record.seed, 'agents');
  const agents = {
    /** When each of triage's answers was given, by its number. */
    triagedAt: [],
    /** While this is set, a call is accepted and never answered. */
    hangs: false,
    hung: 0,
    /** If set, the next call streams huge tool results, and then tells this whether it got to send them all. */
    onFlooded: null,
  };
  async function answer(call) {
    const [, name, pod, rest] = /(Case\d+) (\S+) (\S+)/.exec(call.message);
    const each = record.cases.get(name);
    if (call.agent === 'triage') each.leads.add(pod);
    else each.buildsOn(...rest.split('/'));
    if (agents.hangs) {
      agents.hung++;
      return call.hold();
    }
    const { onFlooded } = agents;
    agents.onFlooded = null;
    if (onFlooded) onFlooded(await flood(call));
    await delay(dice.between(20, 400));
    if (call.agent !== 'triage') return { confidence: 0.9, summary: 'checked' };
    if (each.kind !== 'ask') await each.pause(pod);
    const summary = `answer${agents.triagedAt.push(performance.now()) - 1}`;
    return { confidence: rest === 'doubt' ? 0.3 : 0.9, summary };
  }
  const gateway = await startGateway({ record: false, answer });
  return Object.assign(agents, { gateway, close: gateway.close });
}

async function flood(call) {
  for (let sent = 0; sent < HUGE_RESULTS && !call.cancelled; sent++) {
    // Not by `call.tool`, which would repeat them all in a last frame that is too large to be read.
    call.reply({ status: 'trace_event', event: { type: 'tool_call', name: 'logs', input: {} } });
    call.reply({ status: 'trace_event', event: { type: 'tool_result', name: 'logs', content: HUGE_RESULT } });
    await delay(20);
  }
  return !call.cancelled;
}
