import './authoring/route.js';
import './authoring/run.js';
import './authoring/tests.js';
import './authoring/paging.js';
import './authoring/teams.js';
