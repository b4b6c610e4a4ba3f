// Follows an active run's output while the end is in view, and stays put once a person scrolls up.

import { refresh } from '../lib/live.js';

const NEAR_PX = 80;

const isAtEnd = () => scrollY + innerHeight >= document.documentElement.scrollHeight - NEAR_PX;
const isActive = () => document.querySelector('.run[data-active]') !== null;
const toEnd = () => scrollTo({ top: document.documentElement.scrollHeight });
let following = false;

document.addEventListener('gate:rendering', () => {
  following = isActive() && isAtEnd();
  // New output would push the oldest off the page, and someone may be reading that.
  document.querySelector('#transcript[data-long]')?.toggleAttribute('data-keep', !isAtEnd());
});
document.addEventListener('gate:rendered', () => following && toEnd());
addEventListener('scrollend', () => isAtEnd() && document.querySelector('#transcript[data-keep]') && refresh());

if (isActive()) toEnd();
