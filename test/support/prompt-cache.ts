// Counts a request's input by its provider's published rules for caching, at four characters a token.

// The highest that each publishes for any of its models.
const LEAST_TOKENS = { openai: 1024, azure: 1024, openai_compatible: 1024, google: 4096, claude: 4096 };
const LOOKS_BACK_BLOCKS = 20;

/** The function that bills each request in turn: its tokens that are `read`, `written`, or neither. */
export function promptCache() {
  const cached = new Set();
  return ({ protocol, model, blocks }) => {
    let text = '';
    const prefixes = blocks.map(({ cache_control, ...block }) => {
      text += JSON.stringify(block);
      return { text, tokens: Math.ceil(text.length / 4), isMarked: Boolean(cache_control) };
    });
    // Claude caches only up to a mark. The others put one at the end by themselves.
    const isClaude = ['anthropic', 'bedrock'].includes(protocol) || model.includes('claude');
    const marks = isClaude ? prefixes.filter(({ isMarked }) => isMarked) : prefixes.slice(-1);
    const searched = marks.flatMap((mark) =>
      isClaude ? prefixes.slice(0, prefixes.indexOf(mark) + 1).slice(-LOOKS_BACK_BLOCKS) : prefixes,
    );
    const read = Math.max(0, ...searched.filter((each) => cached.has(each.text)).map(({ tokens }) => tokens));
    const kept = marks.filter(({ tokens }) => tokens >= LEAST_TOKENS[isClaude ? 'claude' : protocol]);
    for (const mark of kept) cached.add(mark.text);
    const written = protocol === 'google' ? 0 : Math.max(0, (kept.at(-1)?.tokens ?? 0) - read);
    return { read, written, plain: prefixes.at(-1).tokens - read - written };
  };
}
