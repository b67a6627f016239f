-- cahn_hilliard.evolve against published and independently computed values.
local neap = require "neap"
local problems = require "_problems"
local test = require "neap.test"
local evolve = problems.evolve

local pictures = " pictures=" .. tostring((pcall(neap.load, "plot")))

-- From an independent spectral code, converged in time: α, conserve, the energy and u(0, 0) at t = 0.5.
for _, row in ipairs {
  { 0, false, 32.0623286, 0.91361558 },
  { 0, true, 34.0083523, 0.85989104 },
  { 0.5, true, 30.0766373, 0.95418232 },
  { 1, true, 27.3412308, 0.96345315 },
} do
  local alpha, conserve, energy, corner = table.unpack(row)
  test.case(("two waves with alpha = %g, %sconserved"):format(alpha, conserve and "" or "not "), function()
    local problem, equation = problems.two_waves(128), { alpha = alpha, conserve = conserve }
    local run = evolve(problem, equation, { tolerance = 1e-10 })
    test.near(run.history.energy:get(1), 46.39122732, 1e-8)
    test.near(run.energy, energy, 2e-7)
    test.near(run.u:get(1, 1), corner, 2e-8)
    if conserve then test.near(run.mean, 0.05, 1e-15) end
    if alpha ~= 0.5 and not os.getenv "NEAP_LONG_TESTS" then return end
    for _, method in ipairs {
      { { method = "bdf3" }, 1e-4 },
      { { method = "backward_euler", tolerance = 1e-4 }, 2e-3 },
      { { method = "etdrk4", dt = 2e-3 }, 2e-5 },
      { { method = "semi_implicit", dt = 2e-4 }, 1e-3 },
    } do
      run = evolve(problem, equation, method[1])
      test.close(run.energy, energy, method[2], method[1].method)
      test.near(run.u:get(1, 1), corner, method[2], method[1].method)
      if conserve then test.near(run.mean, 0.05, 1e-15, method[1].method) end
    end
  end)
end

-- NIST PFHub benchmark 1, through the experiment. The energies are from an independent spectral code.
local function pfhub(variant, t_end)
  local ran = test.shell(
    ("$NEAP run %s/share/neap/experiments/pfhub.lua variant=%s t_end=%g --quiet%s"):format(
      test.quote(test.prefix),
      variant,
      t_end,
      pictures
    )
  )
  test.that(ran.status == 0 and not ran.err:find "warning", ran.err)
  local file = ("pfhub_1%s.csv"):format(variant)
  test.equal(test.read(file):match "^[^\r\n]*", "time,free_energy")
  local columns = neap.read(file)
  test.that(problems.largest_rise(columns.free_energy) < 1e-10, "the energy never rises")
  local energy = {}
  for k, t in ipairs(columns.time:totable()) do
    energy[t] = columns.free_energy:get(k)
  end
  return energy, tonumber(ran.out:match "(%d+) FFTs")
end

test.case("PFHub 1a reaches t = 1e6 in under 30,000 FFTs", function()
  local energy, ffts = pfhub("a", 1e6)
  test.close({ energy[10], energy[20], energy[100], energy[1000] }, { 297.94, 212.96, 137.04, 84.84 }, 2e-4)
  test.near(energy[1e6], 19.0811, 1e-4)
  test.that(ffts < 30000, ("%d FFTs"):format(ffts))
end)

test.case("PFHub 1b", function()
  local energy = pfhub("b", 1000)
  test.near(energy[0], 319.043, 1e-3)
  test.close({ energy[10], energy[20], energy[100], energy[1000] }, { 304.125, 209.423, 129.89, 73.99 }, 2e-4)
end)

-- Church et al., "High accuracy benchmark problems for Allen-Cahn and Cahn-Hilliard dynamics": T = 8318.63.
test.case("the metastable pair of fronts of Church et al. vanishes on time", function()
  for _, row in ipairs { { 1e-5, 2e-3 }, { 1e-9, 5e-6 } } do
    local tolerance, within = table.unpack(row)
    local run = evolve {
      grid = problems.box { 128 },
      u = function(x) return math.cos(2 * x) + 0.01 * math.exp(math.cos(x + 0.1)) end,
      epsilon = 0.18,
      mobility = 0.18, -- which makes it u_t = -ε² u_xxxx + (u³ - u)_xx
      tolerance = tolerance,
      times = { 8318.63 * (1 - within), 8318.63 * (1 + within) },
      observe = function(state) return { middle = state.u:get(65) } end,
    }
    test.that(run.history.middle:get(2) > 0 and run.history.middle:get(3) < 0, "u(π) changes sign in the interval")
  end
end)

test.case("two flat fronts relax to tanh, with the energy 2√2/3 a unit length", function()
  local epsilon, grid = 0.1, problems.box { 256, 32 }
  local function fronts(width)
    return neap.field(grid, function(x) return math.tanh((math.pi / 2 - math.abs(x - math.pi)) / width) end)
  end
  local run = evolve { u = fronts(0.25), epsilon = epsilon, t_end = 50 }
  test.near(run.u, fronts(math.sqrt(2) * epsilon), 1e-7)
  test.close(run.energy, 2 * 2 * math.pi * 2 * math.sqrt(2) / 3, 1e-9)
end)

-- A GPU holds the first line whole, and cuts the others. A wrong step length would only show in the count.
test.case("they do so on a lone line too, whose length hardly changes the solver's work", function()
  local epsilon, iterations = 0.1, {}
  for k, n in ipairs { 2048, 2053, 5000 } do
    local function fronts(width)
      return neap.field(
        problems.box({ n }, "centre"),
        function(x) return math.tanh((math.pi / 2 - math.abs(x - math.pi)) / width) end
      )
    end
    local run = evolve { u = fronts(0.14), epsilon = epsilon, t_end = 50, boundary = "neumann" }
    test.near(run.u, fronts(math.sqrt(2) * epsilon), 1e-7)
    test.close(run.energy, 2 * 2 * math.sqrt(2) / 3, 1e-9)
    iterations[k] = run.cg_iterations
    test.close(iterations[k], iterations[1], 0.3)
  end
end)

-- Scaling gives t^(1/2) at α = 1/2 and t^(1/3) at α = 1. So small a study only comes near that.
test.case("the coarsening study fits exponents near those of theory", function()
  local script = test.quote(test.prefix .. "/share/neap/experiments/coarsening.lua")
  local ran =
    test.shell("$NEAP run " .. script .. " n=64 side=0.8 seeds=3 alphas=0.5,1 tolerance=1e-3 --quiet" .. pictures)
  test.that(ran.status == 0 and not ran.err:find "warning", ran.err)
  local fitted = neap.read "coarsening.csv"
  test.near(fitted.theory, { 1 / 2, 1 / 3 }, 1e-12)
  test.near(fitted.exponent, { 1 / 2, 1 / 3 }, 0.1)
  test.that(fitted.error:min() > 0 and fitted.error:max() < 0.1, "there is an error bar")
  test.equal(neap.read("coarsening.h5").energy.shape, { 2, 3, 40 })
end)
