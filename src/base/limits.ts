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
  /** A few megabytes of `{},` would otherwise fill the heap. */
  jsonValues: 1_500_000,
  answerChars: 4 * MIB,
  httpReplyBytes: 4 * MIB,
  /** A gateway sends an answer twice in one frame, with the tool calls beside it. */
  gatewayFrameBytes: 32 * MIB,
  /** One reply from a model provider or an MCP server. */
  agentMessageBytes: 16 * MIB,
  /** In one reply of a model, and their inputs together. */
  toolCallsPerReply: 128,
  toolInputsChars: MIB,
  /** One reply from the sign-in provider. */
  signInAnswerBytes: MIB,
  runbookBytes: 4 * MIB,
  runbookOpenTags: 10_000,
  /** A longer tool result is cut, not refused. */
  toolResultChars: 32 * KIB,
  /** Once one agent call's tool results add up to this, further ones are cut short. */
  toolResultsChars: 320 * KIB,
  /** The same two for an agent behind a gateway, which has read the whole: these are only for the record. */
  outsideToolResultChars: 8 * KIB,
  outsideToolCallsChars: 64 * KIB,
  /** Until it has answered, this much of the results that were cut is held whole, to check its quotes. */
  outsideUncutChars: 4 * MIB,
  /** Once a run's record holds this much of tool calls, further ones are cut short. */
  runToolCallsChars: 384 * KIB,
  /** What is kept even then of the tool calls that a verifier will judge. */
  verifiedToolCallsChars: 32 * KIB,
  /** Once a run's agents have answered this much, the long texts in further answers are cut. */
  wholeAnswersChars: 256 * KIB,
  cutAnswerTextChars: 8 * KIB,
  /** Of all the answers that one run keeps. */
  runAnswersChars: 8 * MIB,
  templateOutputChars: 8 * MIB,
  /** Of tags, brackets and operators inside one another. */
  templateDepth: 200,
  templateNumberDigits: 4_300,
  /** Names, values, operators and pieces of text in one template. */
  templateTokens: 50_000,
  /** One `${file:PATH}`, or `tls.ca_file`. */
  secretFileBytes: MIB,
  yamlFileBytes: 2 * MIB,
  yamlAliases: 1_000,
  /** Words, signs and runs of spaces in one file: enough for some 4,000 steps. */
  yamlTokens: 200_000,
  /** Keys, values and list items, with aliases written out. */
  yamlValues: 200_000,
  /** A mark's "the real cause was…". */
  causeChars: 2_000,
  /** A question, a note, a hint, or the reason for closing. */
  remarkChars: 2_000,
  /** Of one incident. */
  questionsPerHour: 30,
  waitingQuestions: 50,
  /** A longer answer to a question is cut. */
  chatAnswerChars: 8_000,
  /** The latest marks that count in a track record. */
  recordMarks: 200,
  /** Those in force and to come. */
  pauses: 200,
  pauseMatchers: 50,
  pauseMatcherChars: 2_000,
  pauseReasonChars: 500,
  /** A search's `q`, and each `matcher`. */
  searchChars: 1_000,
  /** Instructions of the regular expressions in a search's or a pause's matcher. `.{1000}` is a thousand. */
  typedRegexSize: 5_000,
  /** The same for all stored pauses together, which every start compiles. */
  pausesRegexSize: 100_000,
  /** A search's words and matchers together. */
  searchTerms: 32,
  problemsPerFile: 200,
  entryDepth: 10,
  /** Of one pipeline, with those in the shared files that it uses. */
  sharedUses: 1_000,
  /** The shared files' text, once for each use, and the parameters' values wherever they are put. */
  sharedChars: 4 * MIB,
} as const;
