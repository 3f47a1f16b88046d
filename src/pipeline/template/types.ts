/** The variables that a template can read: plain JSON-like data, found by own properties only. */
export type Variables = Readonly<Record<string, unknown>>;

export interface RenderOptions {
  /** Using a missing value is an error, unless `default` or `is defined` allows for it. */
  strict?: boolean;
  /** Under `strict`, a condition or the left side of `or` may still find a value missing. */
  allowsTests?: boolean;
  /** A test reads a masked value as the text that it is, where an error would be worse than a wrong answer. */
  allowsMasks?: boolean;
}

/** A piece of rendered text, and who is answerable for it. */
export interface Part {
  text: string;
  /** True for what a `{{ }}` printed, false for the text that the author wrote around it. */
  isData: boolean;
  /** The `{{ }}` ended in the `urlencode` filter. */
  isUrlEncoded?: boolean;
  /** It ended in `tojson`. */
  isJson?: boolean;
}

/** A variable that is read and not bound by `for` or `set`. */
export interface Reference {
  /** As far as it is constant: `steps['a/0'].summary` is `['steps', 'a/0', 'summary']`, `steps[x].y` is `['steps']`. */
  path: string[];
  /** Of the variable's first character in the source. */
  offset: number;
}

interface Compiled {
  source: string;
  references: Reference[];
}

export interface Template extends Compiled {
  render: (variables: Variables, options?: RenderOptions) => string;
  /** The same text in pieces, for callers that escape data or expand `${VAR}` in the author's text alone. */
  parts: (variables: Variables, options?: RenderOptions) => Part[];
}

export interface Expression extends Compiled {
  /** The value as plain data; undefined when it is missing. */
  evaluate: (variables: Variables, options?: RenderOptions) => unknown;
  /** The value's truth, as Jinja2 judges it. */
  test: (variables: Variables, options?: RenderOptions) => boolean;
}
