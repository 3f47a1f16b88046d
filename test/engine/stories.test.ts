// One test file, since each costs a second to start.
import './stories/steps.js';
import './stories/groups.js';
import './stories/side-effects.js';
import './stories/lookahead.js';
import './stories/guards.js';
import './stories/unanswered.js';
import './stories/passes.js';
import './stories/nesting.js';
import './stories/text.js';
import './stories/quotes.js';
import './stories/library.js';
import './stories/trust.js';
import './stories/cost.js';
