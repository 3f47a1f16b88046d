// The Kubernetes source. It asks only the API server.
import { Slots } from '../../../base/slots.js';
import type { Undone } from '../../../engine/executor.js';
import type { CreateSource, ToolContext, ToolOutput } from '../source.js';
import { checkAccess } from './access.js';
import { KubeApi } from './api.js';
import { Connection } from './connection.js';
import { inspect } from './inspect/index.js';
import { Snapshots } from './inspect/snapshots.js';
import { events } from './tools/events.js';
import { get } from './tools/get.js';
import { logs } from './tools/logs.js';
import { restart, rollback, scale, targetState, type WriteInput } from './tools/writes.js';

const CALL_MS = 30_000;
// A request for approval waits for it.
const STATE_MS = 5000;
// Each holds a whole namespace in memory, and sends some twenty requests at once.
const INSPECTIONS_AT_ONCE = 4;

type Tool<Input> = (api: KubeApi, input: Input, signal: AbortSignal, undone?: Undone) => Promise<ToolOutput>;
type Handler<Input> = (input: Input, context: ToolContext) => Promise<ToolOutput>;

export const createSource: CreateSource<'kubernetes'> = (settings, deps) => {
  const connection = new Connection(settings, deps);
  const api = new KubeApi(connection, deps.clock);
  const snapshots = new Snapshots(api);
  const inspections = new Slots(INSPECTIONS_AT_ONCE);
  const bounded =
    <Input>(tool: Tool<Input>): Handler<Input> =>
    (input, { signal, undone }) =>
      api.within(CALL_MS, signal, (soon) => tool(api, input, soon, undone));
  const writing =
    <Input>(tool: Tool<Input>): Handler<Input> =>
    (input, context) =>
      bounded(tool)(input, context).finally(() => snapshots.forget());

  return {
    tools: {
      async inspect(input, { signal, rank }) {
        const release = await inspections.acquire(rank, signal);
        return inspect(api, snapshots, input, signal).finally(release);
      },
      get: bounded(get),
      logs: bounded(logs),
      events: bounded(events),
      restart: writing(restart),
      scale: writing(scale),
      rollback: writing(rollback),
    },
    address: () => Promise.resolve().then(() => connection.address),
    targetState: (_, input, isExact) =>
      api.within(STATE_MS, new AbortController().signal, (soon) =>
        targetState(api, input as WriteInput, isExact, soon),
      ),
    checkAccess: ({ writeTools }, signal) => checkAccess(api, connection, writeTools, signal),
    close() {
      snapshots.forget();
      return connection.close();
    },
  };
};
