import type { LanguageModel } from 'ai';
import type { Provider } from '../directory.js';
import type { Workaround } from './workarounds.js';

export type Model = Extract<LanguageModel, { specificationVersion: 'v3' }>;
export type ModelRequest = Parameters<Model['doGenerate']>[0];
export type Turn = Awaited<ReturnType<Model['doGenerate']>>;
export type Json = Record<string, unknown>;

/** Where one request to a model goes. */
export interface Target {
  provider: Provider;
  modelId: string;
  /** The agent's `options`. */
  options: Json;
  workarounds: ReadonlySet<Workaround>;
}

/** What each provider type's module exports. */
export interface Api {
  generate: (params: ModelRequest, target: Target) => PromiseLike<Turn>;
}
