import type { Labels } from '../../alerts/alert.js';
import type { ListedAlert } from '../../alerts/listed-alert.js';
import { alertsIn } from '../../alerts/saved-alerts.js';
import { plural } from '../../base/text.js';
import { mapValues } from '../../base/values.js';
import type { Config } from '../../config/types.js';
import { labelText } from '../../base/lines.js';
import { loadPipelines, readPipelineFiles } from '../../pipeline/load.js';
import { createRouter, ignoredBy, maskedRouteProblem } from '../../pipeline/route.js';
import type { Pipeline } from '../../pipeline/types.js';
import { envOf } from '../../config/load.js';
import { createMasking } from '../../config/masking.js';
import { readAlertOption } from '../alert-option.js';
import type { CommonOptions } from '../command.js';
import { labelsOf } from '../label-pairs.js';
import { loadOffline, pipelinesDir } from '../offline.js';
import { indent, painter, print, printJson, safe, shownPath, UsageError } from '../terminal.js';
import { explainRoute } from '../../pipeline/explain-route.js';

interface Routed {
  labels: Labels;
  status: 'firing' | 'resolved';
  decision: 'matched' | 'unmatched' | 'ignored' | 'unreadable';
  pipeline: string | null;
  file: string | null;
  reason: string;
  /** Null where they are not listed. */
  losers: { pipeline: string; matches: boolean; reason: string }[] | null;
}

/** A limit on alerts times pipelines. Past it, only each route's first alert lists why the other pipelines lost. */
const MOST_REASONS = 20_000;
const paint = painter();

/** `tocsin route`. Resolves to the exit code: 1 unless every alert that is not ignored has a pipeline, and one has. */
export async function route(options: CommonOptions & { alert?: string }, pairs: string[]): Promise<number> {
  const { alert: file } = options;
  if ((file === undefined) === (pairs.length === 0)) {
    throw new UsageError('give either labels, such as severity=critical, or --alert FILE');
  }
  const labels = labelsOf(pairs);
  const { config, names } = await loadOffline(options.config);
  const pipelines = loadPipelines(readPipelineFiles(pipelinesDir(config)), names);
  const { alerts } = file === undefined ? alertsIn({ labels }, Date.now()) : await readAlertOption(file, config);

  const { masker, hideVariables } = createMasking(config);
  for (const pipeline of pipelines) hideVariables(pipeline, envOf(config, process.env));
  const routed = alerts
    .map(createExplainer(config, pipelines, alerts.length * pipelines.length <= MOST_REASONS))
    .map((each) => masked(each, masker.credentials));
  const heeded = routed.filter(({ decision }) => decision !== 'ignored');
  const ok = heeded.length > 0 && heeded.every(({ decision }) => decision === 'matched');
  if (options.json) printJson({ ok, alerts: routed });
  else print(asText(routed));
  return ok ? 0 : 1;
}

function masked({ labels, reason, losers, ...rest }: Routed, mask: (text: string) => string): Routed {
  return {
    labels: mapValues(labels, mask, mask),
    ...rest,
    reason: mask(reason),
    losers: losers && losers.map((loser) => ({ ...loser, reason: mask(loser.reason) })),
  };
}

function createExplainer(config: Config, pipelines: Pipeline[], listsAll: boolean): (listed: ListedAlert) => Routed {
  const winnerOf = createRouter(pipelines);
  const explained = new Set<Pipeline | null>();
  return ({ alert: { labels, annotations }, firing, unreadable }) => {
    const verdict = (decision: Routed['decision'], reason: string, winner?: Pipeline | null): Routed => {
      const isListed = winner !== undefined && (explained.size < explained.add(winner).size || listsAll);
      const losers = isListed ? explainRoute(pipelines, labels).losers : null;
      return {
        labels,
        status: firing ? 'firing' : 'resolved',
        decision,
        pipeline: winner?.name ?? null,
        file: shownPath(winner?.file ?? null),
        reason,
        losers: losers && losers.map((loser) => ({ ...loser, pipeline: loser.pipeline.name })),
      };
    };
    const problem = maskedRouteProblem(config.ignore, pipelines, labels);
    if (problem) throw new UsageError(problem);
    const rule = ignoredBy(config.ignore, labels);
    if (rule) return verdict('ignored', `the config's ignore has ${labelsText(rule)}`);
    if (unreadable) return verdict('unreadable', annotations.summary ?? '');
    const winner = winnerOf(labels);
    if (!winner?.trigger)
      return verdict('unmatched', `it would be posted to ${config.slack.channel} with no run`, null);
    const { matchers, priority } = winner.trigger;
    return verdict('matched', `${labelsText(matchers) || 'it has no conditions'} (priority ${priority})`, winner);
  };
}

function labelsText(matchers: { text: string }[]): string {
  return matchers.map(({ text }) => text).join(', ');
}

function asText(routed: Routed[]): string {
  const blocks = routed.map((each, index) => {
    const { labels, status, decision, pipeline, file, reason, losers } = each;
    const verdict = pipeline
      ? `${paint(['green', 'bold'], safe(pipeline))} wins (${safe(file ?? '')})`
      : paint(['yellow', 'bold'], decision === 'unmatched' ? 'No pipeline matches' : `It is ${decision}`);
    const lines = [
      `${verdict}: ${safe(reason)}`,
      ...(losers ?? []).map((loser) => safe(`${loser.pipeline} loses: ${loser.reason}`)),
      ...(status === 'resolved' ? ['The alert is resolved here, so this is its route when it fires.'] : []),
    ];
    const head = `Alert${routed.length > 1 ? ` ${index + 1}` : ''}: ${labelText(labels, {}, 200) || 'no labels'}`;
    return `${paint('bold', safe(head))}\n${indent(lines.join('\n'))}`;
  });
  if (routed.length > 1) {
    const counts = new Map<string, number>();
    for (const { pipeline, decision } of routed) {
      const where = pipeline ? `to ${pipeline}` : decision;
      counts.set(where, (counts.get(where) ?? 0) + 1);
    }
    const told = [...counts].map(([where, count]) => `${count} ${where}`);
    blocks.push(safe(`${plural(routed.length, 'alert')}: ${told.join(', ')}.`));
  }
  return blocks.join('\n\n');
}
