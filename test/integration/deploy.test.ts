import './deploy/compose.js';
import './deploy/kubernetes.js';
