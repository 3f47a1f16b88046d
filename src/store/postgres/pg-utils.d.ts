declare module 'pg/lib/utils.js' {
  /** A parameter as the driver sends it. */
  const utils: { prepareValue: (value: unknown) => string | null };
  export default utils;
}
