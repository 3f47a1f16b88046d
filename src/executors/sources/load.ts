import type { SourceKind } from '../../pipeline/tools/index.js';
import type { CreateSource } from './source.js';

/** Each source's code, with its client library, loads on first use. */
export const LOADERS: { [Kind in SourceKind]: () => Promise<{ createSource: CreateSource<Kind> }> } = {
  kubernetes: () => import('./kubernetes/index.js'),
  prometheus: () => import('./prometheus/index.js'),
  runbooks: () => import('./runbooks/index.js'),
};
