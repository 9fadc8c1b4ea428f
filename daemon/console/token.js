// Where the token is kept: for this tab, or if the user asks, in this browser.

const key = "pixelmill-token";

export function token() {
  return sessionStorage.getItem(key) ?? localStorage.getItem(key) ?? "";
}

export function forgetToken() {
  sessionStorage.removeItem(key);
  localStorage.removeItem(key);
}

/** @param {string} value */
export function keepToken(value, lasting = false) {
  (lasting ? localStorage : sessionStorage).setItem(key, value);
}

/** Takes the token out of a link such as `/#token=...`, so that it is not bookmarked or passed on. */
export function takeTokenFromAddress() {
  const prefix = "#token=";
  if (!location.hash.startsWith(prefix)) return;
  // A plus sign, as in Base64, is no space here.
  keepToken(new URLSearchParams(location.hash.slice(1).replaceAll("+", "%2B")).get("token") ?? "");
  history.replaceState(null, "", "#/");
}
