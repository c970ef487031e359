-- For wrk: posts one file, and prints requests a second, the 99th percentile in ms, and errors.
function init(args)
  wrk.method = "POST"
  wrk.headers["Content-Type"] = "application/json"
  wrk.headers["Connection"] = args[2]
  wrk.body = io.open(args[1]):read("*a")
end

function done(summary, latency)
  local errors = summary.errors.status + summary.errors.timeout + summary.errors.connect
  print(summary.requests / summary.duration * 1e6, latency:percentile(99) / 1000, errors)
end
