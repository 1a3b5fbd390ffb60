import { CONTENT } from './styles/content.js';
import { FRAME } from './styles/frame.js';
import { MARBLES } from './styles/marbles.js';

export const STYLES = FRAME + CONTENT + MARBLES;
