// A stopped service worker cannot start itself, and the bridge cannot start it either. This hidden
// page notices at once and wakes it, with no timer running in between. It sends no messages.

function hold() {
  chrome.runtime.connect().onDisconnect.addListener(() => {
    void chrome.runtime.lastError;
    setTimeout(hold, 100);
  });
}

hold();
