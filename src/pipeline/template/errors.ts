/** A template or expression that is refused at load. */
export class TemplateSyntaxError extends Error {
  override readonly name = 'TemplateSyntaxError';

  constructor(
    message: string,
    /** Where in the source the fault is. */
    readonly offset: number,
  ) {
    super(message);
  }
}

/** A template or expression that cannot be worked out from its data. Trying again would change nothing. */
export class TemplateError extends Error {
  override readonly name: string = 'TemplateError';
  readonly isRetryable = false;
}

/** A condition needs a value that was masked, so it is neither true nor false. */
export class MaskedError extends TemplateError {
  override readonly name = 'MaskedError';
}
