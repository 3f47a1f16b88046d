import type { Tool } from '@modelcontextprotocol/client';
import { z } from 'zod';
import type { Labels } from '../../alerts/alert.js';
import { labelText } from '../../base/lines.js';
import { hideLookalikes, hideLookalikesIn } from '../../base/lookalikes.js';
import { suggest } from '../../base/nearest.js';
import { parseOrRefuse } from '../../base/strict.js';
import { messageOf } from '../../base/text.js';
import { own } from '../../base/values.js';
import { CallError, type Destination, type TargetState } from '../../engine/executor.js';
import type { ToolDeclaration } from '../../pipeline/tools/declaration.js';
import { type SourceKind, toolsOf } from '../../pipeline/tools/index.js';
import { normalizeInput } from '../../pipeline/tools/input.js';
import { NotServed, notSentError } from '../errors.js';
import type { ToolResult, ToolServer } from '../tools/server.js';
import { chooseEntry, placingLabels, type SourceEntry, whyNoWrites, withOrigin } from './entry.js';
import type { AnySource, Urgency } from './source.js';

const definitions = new Map<SourceKind, Tool[]>();

/** A built-in source, as it serves the alerts of one call. Listing its tools loads none of its code. */
export class SourceServer implements ToolServer {
  readonly isReadOnly = false;
  readonly source: NonNullable<ToolServer['source']>;
  private readonly chosen: ReturnType<typeof chooseEntry>;

  constructor(
    private readonly kind: SourceKind,
    entries: SourceEntry[],
    private readonly alerts: Labels[],
    private readonly open: (entry: SourceEntry) => Promise<AnySource>,
  ) {
    this.chosen = chooseEntry(kind, entries, alerts);
    const path = 'path' in this.chosen ? this.chosen.path : null;
    const isServing = alerts.length > 0 ? path !== null : entries.length > 0;
    this.source = { path, isServing, destination: () => this.destination() };
  }

  tools(): Promise<Tool[]> {
    const tools = definitions.get(this.kind) ?? Object.entries(toolsOf(this.kind)).map(definitionOf);
    definitions.set(this.kind, tools);
    return Promise.resolve(tools);
  }

  async call(
    name: string,
    given: Record<string, unknown>,
    signal: AbortSignal,
    urgency?: Urgency,
  ): Promise<ToolResult> {
    const { declared, input } = readCall(this.kind, name, given);
    const entry = this.entry(declared.writes);
    const { tools } = await this.open(entry);
    try {
      const found = await (tools[name] as AnySource['tools'][string])(input, { signal, ...urgency });
      // A runbook is the same for every cluster.
      const output = hideLookalikesIn(withOrigin(found, entry, this.kind === 'runbooks' ? [] : this.alerts));
      return { content: [{ type: 'text', text: output.text }], output };
    } catch (error) {
      const message = hideLookalikes(messageOf(signal.aborted ? signal.reason : error));
      if (error instanceof NotServed) throw new NotServed(message);
      const failure = error instanceof CallError ? error.failure : { isRetryable: true, notSent: !declared.writes };
      throw new CallError(message, failure);
    }
  }

  async targetState(name: string, given: unknown, isExact: boolean): Promise<TargetState | null> {
    const { declared, input } = readCall(this.kind, name, given);
    if (!declared.writes) return null;
    const state = await (await this.open(this.entry(true))).targetState?.(name, input, isExact);
    return state ? { ...state, text: hideLookalikes(state.text) } : null;
  }

  private async destination(): Promise<Destination> {
    const entry = this.entry(true);
    const labels = placingLabels(entry, this.alerts);
    const address = await (await this.open(entry)).address?.();
    const called = [entry.name, labelText(labels, {}, 300)].filter(Boolean).join(', ');
    const place = address ?? entry.path;
    return { text: called ? `${called} (${place})` : place, labels };
  }

  private entry(writes: boolean): SourceEntry {
    const { chosen } = this;
    if ('refusal' in chosen) throw new NotServed(chosen.refusal);
    const refusal = writes && whyNoWrites(chosen, this.alerts);
    if (refusal) throw notSentError(refusal);
    return chosen;
  }
}

/** Throws if the source has no such tool, or the tool takes no such input. */
export function readCall(
  kind: SourceKind,
  name: string,
  given: unknown,
): { declared: ToolDeclaration; input: unknown } {
  const declared = own(toolsOf(kind), name);
  if (!declared) throw notSentError(`${kind} has no tool "${name}"${suggest(name, Object.keys(toolsOf(kind)))}`);
  const refuse = (causes: string): Error => notSentError(`the input of ${kind}/${name} is not valid: ${causes}`);
  return { declared, input: parseOrRefuse(declared.input, normalizeInput(declared, given), refuse) };
}

function definitionOf([name, { description, input, writes }]: [string, ToolDeclaration]): Tool {
  const { $schema, ...inputSchema } = z.toJSONSchema(input, { io: 'input', unrepresentable: 'any' });
  return { name, description, inputSchema: inputSchema as Tool['inputSchema'], annotations: { readOnlyHint: !writes } };
}
