-- For wrk: posts each line of a file in turn. A line is a path, a space and a body.
local requests, sent = {}, 0

function init(args)
  for line in io.lines(args[1]) do
    local path, body = line:match("^(%S+) (.*)$")
    table.insert(requests, wrk.format("POST", path, {["Content-Type"] = "application/json"}, body))
  end
end

function request()
  sent = sent + 1
  return requests[sent % #requests + 1]
end

-- In milliseconds, on each connection.
function delay()
  return 30
end
