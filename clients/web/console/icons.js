// Outlines on a grid of 24 by 24.

export const BACK = "m15 5-7 7 7 7";
export const CHAT = "M20 14a2 2 0 0 1-2 2H9l-5 4V6a2 2 0 0 1 2-2h12a2 2 0 0 1 2 2z";
export const CHECK = "m5 12.5 4.5 4.5L19 7.5";
export const DESKTOP = "M4 5h16v11H4zm5 15h6m-3-4v4";
export const KEYBOARD = "M3 6h18v12H3zm4 4h0m3.3 0h0m3.4 0h0m3.3 0h0m-9 4.5h8";
export const PERSON = "M12 12a4 4 0 1 0 0-8 4 4 0 0 0 0 8zm-7 8c1-3 3.5-4.5 7-4.5s6 1.5 7 4.5";
export const PHONE = "M8 3h8a1 1 0 0 1 1 1v16a1 1 0 0 1-1 1H8a1 1 0 0 1-1-1V4a1 1 0 0 1 1-1zm3 15h2";
export const SEARCH = "M11 18a7 7 0 1 0 0-14 7 7 0 0 0 0 14zm9 2-4-4";
export const SLIDERS = "M4 8h9m4 0h3M4 16h3m4 0h9M15 10a2 2 0 1 0 0-4 2 2 0 0 0 0 4zm-6 8a2 2 0 1 0 0-4 2 2 0 0 0 0 4z";
export const TRANSFER = "m14 5 6 6-6 6m6-6h-9a7 7 0 0 0-7 7";
