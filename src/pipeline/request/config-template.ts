// An `executor_config`, a webhook's `config` or an `over` list: data in which every string is a template.
import { isMasked, MASK } from '../../base/masker.js';
import { isRecord, mapValues } from '../../base/values.js';
import { compileTemplate, isWholeExpression } from '../template/index.js';
import { watchRequestText } from '../template/runtime/guesses.js';
import type { Part, Reference, RenderOptions, Template, Variables } from '../template/types.js';
import { draftUrl } from './draft-url.js';
import { type Draft, draftAuthored, draftData, DraftError } from './draft.js';

export type { Draft } from './draft.js';

export interface ConfigTemplate {
  /** As the pipeline has it. */
  written: unknown;
  references: Reference[];
  render(variables: Variables, options?: ConfigRenderOptions): Draft;
  /** The same config with each of its templates changed. */
  mapTemplates(change: (template: Template) => Template): ConfigTemplate;
}

export interface ConfigRenderOptions extends RenderOptions {
  /** Masks what each `{{ }}` prints, except in the `url`, where a mask would change the receiver. */
  mask?: (text: string, path: Path) => string;
  /** A string that would print a missing value is null, so that it is still missing for a later strict template. */
  keepsMissing?: boolean;
}

type Path = readonly (string | number)[];

export interface ConfigOptions {
  /** A `request` has a `url` to guard. Its `json` and a `tool`'s `input` take JSON values. In a `list`, `${VAR}` is plain text. */
  kind?: 'config' | 'request' | 'tool' | 'list';
  /** How many values at the start of a request's URL come from `vars`, and may spell its scheme and host. */
  originValues?: number;
  /** Compiles the string at that path; the loader checks its references too. */
  compile?: (source: string, path: Path) => Template;
}

type Render<T> = (variables: Variables, options?: ConfigRenderOptions) => T;

export function hasTemplate(text: string): boolean {
  return /\{[{%#]/.test(text);
}

/** Neither a template nor a `${VAR}` fills anything in. */
export function isPlainText(text: string): boolean {
  return !hasTemplate(text) && !text.includes('${');
}

export function compileConfig(value: unknown, options: ConfigOptions = {}): ConfigTemplate {
  const { kind = 'config', compile = (source: string): Template => compileTemplate(source) } = options;
  const draftPart = (part: Part): string => (part.isData || kind === 'list' ? draftData : draftAuthored)(part.text);
  let templates = 0;
  const references: Reference[] = [];
  // The loader may have rewritten one, and a preview must be made from what will be sent.
  const compiled = new Map<string, Template>();
  const mapTemplates: ConfigTemplate['mapTemplates'] = (change) =>
    compileConfig(value, { ...options, compile: (source) => change(compiled.get(source) ?? compileTemplate(source)) });

  const compileText = (text: string, path: Path): Render<Part[]> => {
    if (!hasTemplate(text)) return () => [{ text, isData: false }];
    templates++;
    const template = compile(text, path);
    compiled.set(text, template);
    references.push(...template.references);
    return (variables, how) => {
      const render = (): Part[] => template.parts(variables, how);
      const parts = kind === 'list' ? render() : watchRequestText(render);
      if (how?.strict && kind !== 'list') refuseMasked(parts, path);
      const mask = path[0] === 'url' ? undefined : how?.mask;
      return mask ? parts.map((part) => (part.isData ? { ...part, text: mask(part.text, path) } : part)) : parts;
    };
  };

  const compileValue = (item: unknown, path: Path): Render<unknown> => {
    const before = templates;
    let render: Render<unknown> = () => item;
    if (typeof item === 'string') {
      const parts = compileText(item, path);
      const takesJson = (kind === 'request' && path[0] === 'json') || (kind === 'tool' && path[0] === 'input');
      const isWholeValue = takesJson && isWholeExpression(item);
      render = (variables, how) => {
        const written = parts(variables, how);
        if (how?.keepsMissing && printsMissing(parts, variables)) return null;
        const json = isWholeValue && written.find(({ isJson }) => isJson);
        return json ? draftJson(json.text, path) : written.map(draftPart).join('');
      };
    } else if (Array.isArray(item)) {
      const items = item.map((each, index) => compileValue(each, [...path, index]));
      render = (variables, how) => items.map((each) => each(variables, how));
    } else if (isRecord(item)) {
      const fields = mapValues(item, (each, key) => compileValue(each, [...path, key]));
      render = (variables, how) => mapValues(fields, (each) => each(variables, how));
    }
    return templates > before ? render : once(render);
  };

  if (kind !== 'request' || !isRecord(value)) {
    const render = compileValue(value, []);
    return {
      written: value,
      references,
      mapTemplates,
      render: (variables, how) => ({ value: render(variables, how) }),
    };
  }
  const urlParts = compileText(String(value.url), ['url']);
  const request = compileValue({ ...value, url: null }, []);
  return {
    written: value,
    references,
    mapTemplates,
    render(variables, how) {
      const { url, urlStart } = draftUrl(urlParts(variables, how), how?.strict ?? false, options.originValues ?? 0);
      return { value: { ...(request(variables, how) as object), url }, urlStart };
    },
  };
}

/** For a text that renders when it is not strict. */
function printsMissing(parts: Render<Part[]>, variables: Variables): boolean {
  try {
    parts(variables, { strict: true, allowsTests: true });
    return false;
  } catch {
    return true;
  }
}

function once(render: Render<unknown>): Render<unknown> {
  const constant = render({});
  return () => constant;
}

/** In a body, one whole `{{ x | tojson }}` is the value itself, so that it can be a number, a list or a map. */
function draftJson(text: string, path: Path): unknown {
  try {
    return JSON.parse(text, (_key, value: unknown) => {
      // Such an integer would be rounded, and a rounded id names something else.
      if (Number.isInteger(value) && !Number.isSafeInteger(value)) throw new RangeError('an integer is too large');
      return typeof value === 'string' ? draftData(value) : value;
    });
  } catch (error) {
    throw new DraftError(`${path.join('.')} cannot be sent as JSON: a number in it is too large or not finite`, {
      cause: error,
    });
  }
}

function refuseMasked(parts: readonly Part[], path: Path): void {
  if (parts.some(({ text, isData }) => isData && isMasked(text))) {
    throw new DraftError(`a value in ${path.join('.')} was masked as ${MASK}, so the real one is not known`);
  }
}
