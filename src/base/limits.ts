const KIB = 1024;
const MIB = 1024 * KIB;

/** Input past one of these is refused with a message that names it. docs/limits.md lists them for users. */
export const LIMITS = {
  alertsPerBody: 50_000,
  labelsPerAlert: 1_000,
  labelChars: 64 * KIB,
  annotationChars: 256 * KIB,
  /** Of any JSON that is parsed: bodies, answers, replies. */
  jsonDepth: 64,
  answerChars: 4 * MIB,
  httpReplyBytes: 4 * MIB,
  /** A gateway sends an answer twice in one frame, with the tool calls beside it. */
  gatewayFrameBytes: 32 * MIB,
  templateOutputChars: 8 * MIB,
  yamlFileBytes: 2 * MIB,
  yamlAliases: 1_000,
  entryDepth: 10,
} as const;
