// An incident's graph. It is a request of its own, so that the page never waits for Prometheus.
import { messageOf } from '../../base/text.js';
import { graphSubject } from '../../incidents/graph-subject.js';
import type { Service } from '../../incidents/service.js';
import type { Incident } from '../../store/tables.js';
import { type Content, html, pathTo, withQuery } from './html.js';
import { section } from './parts/blocks.js';

const REDRAW_MS = 30_000;

export async function graphSection(service: Service, { id }: Incident): Promise<Content> {
  const subject = await graphSubject(service, id);
  if (!subject) return null;
  // The page updates itself, and the browser asks again when the address changes.
  const src = withQuery(pathTo('incidents', id, 'graph.svg'), { turn: Math.floor(service.clock.now() / REDRAW_MS) });
  const alt = `A graph of ${service.masker.evidence(subject.query)}`;
  return section('graph', 'Graph', html`<img class="card query-graph" src="${src}" alt="${alt}" />`);
}

/** The graph as SVG, or a picture that says why there is none. */
export async function graphPicture(service: Service, id: string): Promise<string> {
  const { graphOf, drawGraph, drawNotice } = await import('../../incidents/graph.js');
  try {
    const graph = await graphOf(service, id);
    return graph ? drawGraph(graph) : drawNotice("Prometheus has no values for this alert's query in that hour.");
  } catch (error) {
    return drawNotice(`No graph: ${service.masker.evidence(messageOf(error))}`);
  }
}
