-- The C interface, through the plugins in tests/plugins.
local neap = require "neap"
local test = require "neap.test"

local folder = test.prefix .. "/lib/neap/tests/"
local trial, stability = neap.load(folder .. "trial.so"), neap.load "stability"

test.case("values of every kind pass in and out", function()
  local grid = neap.grid { { "x", 0, 1, 2 } }
  local anything =
    { 1, 2.5, "text", true, 1 - neap.i, neap.field(grid, 3), grid, { deep = { { 1 }, { a = 0 / 0 } } }, print }
  local result = trial.echo { anything = anything }
  test.equal(result, { anything = anything, count = 3, precision = "double" })
  test.equal({ math.type(result.anything[1]), math.type(result.anything[2]) }, { "integer", "float" })
end)

test.case("declarations check nested arguments and fill in defaults", function()
  test.equal(
    trial.echo { stations = { { name = "a" }, { name = "b", height = 2 } } }.stations,
    { { name = "a", height = 0 }, { name = "b", height = 2 } }
  )
  local function refused(arguments, ...)
    test.fails(function() return trial.echo(arguments) end, "plugins.lua:23: trial.echo: ", ...)
  end
  refused({ stations = { name = "a", heigth = 1 } }, "did you mean 'stations.height'")
  refused({ stations = { { height = 1 } } }, "missing argument 'stations[1].name'")
  refused({ count = 9 }, "'count' must be in [1, 8], not 9")
  refused({ count = 1.5 }, "whole number")
  refused({ input = "absent.txt" }, "no file 'absent.txt'")
  refused({ anything = { 1, a = 2 } }, "'anything' must be a list with no gaps")
  refused({ 5 }, "go by name")
  refused(5, "a table of named arguments")
  local loop = {}
  loop.self = loop
  refused({ anything = loop }, "holds itself")
  test.fails(function() return trial.ecoh end, "did you mean 'echo'")
end)

test.case("center stands for centre", function()
  local arguments = { system = "linear", start = { x = 1, y = 0 }, t_end = 1, center = { z = 1 } }
  test.fails(function() stability.map(arguments) end, "'z'")
  arguments.centre = { x = 1 }
  test.fails(function() stability.map(arguments) end, "'centre' or 'center', not both")
end)

test.case("a callback may run operations, and its error ends the call", function()
  local result = trial.echo {
    with = { 1, { x = 2 } },
    callback = function(t_end, start)
      return stability.map { system = "trial_decay", start = start, method = "rk4", dt = 1e-3, t_end = t_end }.final,
        "more"
    end,
  }
  test.near(result.returned[1].x, 2 * math.exp(-2), 1e-12)
  test.equal(result.returned[2], "more")
  test.fails(function()
    trial.echo { callback = function() error "from within" end }
  end, "trial.echo: ", "from within")
  test.equal(
    coroutine.wrap(function()
      return trial.echo { callback = function() return 5 end }.returned
    end)(),
    { 5 }
  )
end)

test.case("totals hold for any count of points a task, and what is no count is refused", function()
  local grid = neap.grid { { "x", 0, 1001, 1001 } }
  local function totals(task)
    return trial.relax { grid = grid, u = function(x) return x end, rate = "0 * u", dt = 1, t_end = 1, task = task }
  end
  for _, task in ipairs { "1", "100", "501", "2000" } do
    local result = totals(task)
    test.equal({ result.sum, result.extent.range }, { 1000 * 1001 / 2, { 0, 1000 } })
  end
  for _, task in ipairs { "0", "-4", "(64)", "4294967296" } do
    test.fails(function() totals(task) end, "POINTS_A_TASK must be a plain positive")
  end
end)

test.case("a kernel that does not compile names its file and line, at its launch", function()
  for _, steps in ipairs { "launch", "prepare launch" } do
    test.fails(function() trial.broken { steps = steps } end, "does not compile", "kernels/trial.c", "23", "missing")
  end
  test.equal(trial.broken { steps = "prepare" }, {})
  test.fails(function() trial.broken { steps = "prepare add" } end, "'late' cannot be added")
end)

test.case("files that are no plugins are refused", function()
  local function refused(path, ...)
    test.fails(function() neap.load(path) end, "plugins.lua:", "neap.load: ", ...)
  end
  refused("stabilty", "did you mean 'stability'")
  refused("absent.so", "no file 'absent.so'")
  refused(test.write("text.so", ("not a library\n"):rep(20)), "text.so", "cannot be loaded")
  refused(test.write("cut.so", test.read(folder .. "trial.so"):sub(1, 3000)), "cut.so", "cut short")
  refused(folder .. "no_descriptor.so", "no_descriptor.so", "neap_plugin_descriptor")
  refused(folder .. "other_abi.so", "ABI version 999, and this neap has version 1")
  refused(folder .. "newer_core.so", "newer neap")
  refused(folder .. "bad_declaration.so", "bad.solve", "'rate'")
  refused(folder .. "taken_name.so", "'stability' is in use by")
  refused(folder .. "taken_system.so", "'linear' is already published")
  test.fails(
    function() stability.map { system = "half_published", method = "rk4", dt = 1, t_end = 1 } end,
    "unknown system"
  )
end)

test.case("a faulty plugin on the path does not stop the others", function()
  local listing = test.shell("NEAP_PLUGIN_PATH=" .. test.quote(folder) .. " $NEAP plugins")
  test.equal(listing.status, 0)
  test.holds(listing.out, "other_abi       unavailable:", "relax, echo")
end)

test.case("a system is found by name in a plugin that was never loaded", function()
  test.shell("mkdir own && cp " .. test.quote(folder .. "trial.so") .. " own")
  test.write(
    "by_name.lua",
    [[
    local stability = require "neap".load "stability"
    print(stability.map { system = "trial_decay", start = { x = 1 }, method = "euler", dt = 0.25, t_end = 0.5 }.ratio)]]
  )
  test.equal(test.shell "NEAP_PLUGIN_PATH=own $NEAP run by_name.lua".out, "0.25\n")
end)

test.case("a warning is given once, with its line", function()
  test.write(
    "warn.lua",
    ("local trial = require 'neap'.load %q\nfor _ = 1, 3 do trial.echo { warning = 'mind' } end"):format(
      folder .. "trial.so"
    )
  )
  test.equal(test.shell "$NEAP run warn.lua".err, "warn.lua:2: warning: trial.echo: mind\n")
end)

test.case("a name that a plugin uses and does not declare gets a warning", function()
  test.write("names.lua", ("require 'neap'.load %q.misspelt {}"):format(folder .. "trial.so"))
  local start = "names.lua:1: warning: trial.misspelt: the plugin "
  test.equal(
    test.shell "$NEAP run names.lua".err,
    start
      .. "reads the argument 'widht', which it does not declare\n"
      .. start
      .. "gives the result 'lenght', which it does not declare\n"
  )
end)
