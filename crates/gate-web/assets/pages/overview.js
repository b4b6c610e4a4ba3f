import './parts.js';
