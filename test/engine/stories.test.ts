// One test file, since each costs a second to start.
import './stories/steps.js';
