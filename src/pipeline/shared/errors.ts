/** A template cannot be given the meaning that it has in its own file. */
export class LinkError extends Error {}
