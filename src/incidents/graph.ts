// An incident's graph, and the ways to show it. It is loaded on first use.
import { systemClock, withDeadline } from '../base/clock.js';
import { unconfirmedCluster } from '../executors/sources/entry.js';
import { connectPrometheus } from '../executors/sources/prometheus/client.js';
import { type Graph, readGraph } from '../executors/sources/prometheus/graph/graph.js';
import { findIncident } from '../store/queries/incidents.js';
import { graphSubject } from './graph-subject.js';
import type { Service } from './service.js';

export { describeGraph } from '../executors/sources/prometheus/graph/graph.js';
export { toPng } from '../executors/sources/prometheus/graph/png.js';
export { drawGraph, drawNotice } from '../executors/sources/prometheus/graph/svg.js';

const TIMEOUT_MS = 10_000;
/** The graph of a closed incident stops this long after it, so that it still shows the incident a week later. */
const AFTER_CLOSING_MS = 600_000;

/** Null if it has no query, or Prometheus has no values for it. */
export async function graphOf(
  service: Service,
  id: string,
  signal: AbortSignal = new AbortController().signal,
): Promise<Graph | null> {
  const { store, clock, config, masker } = service;
  const [incident, subject] = [await findIncident(store, { id }), await graphSubject(service, id)];
  if (!incident || !subject) return null;
  const end = Math.min(clock.now(), (incident.closed_at ?? Infinity) + AFTER_CLOSING_MS) / 1000;
  const prometheus = connectPrometheus(subject.source, { network: config.network, masker });
  const unconfirmed = unconfirmedCluster(
    subject.source,
    subject.alerts.map(({ labels }) => labels),
  );
  return withDeadline(systemClock, { ms: TIMEOUT_MS, signal }, (deadline) =>
    readGraph(prometheus, { ...subject, end, unconfirmed }, masker, deadline),
  );
}
