#include "library.hpp"
#include "more_simulations.hpp"

namespace bench {

Formulas simulation_formulas() {
  return {
      {"wave_survey", program<formulas::wave_survey>},
      {"relax_residual", program<formulas::relax_residual>},
      {"relax_small", program<formulas::relax_small>},
      {"gray_scott", program<formulas::gray_scott>},
      {"heat_periodic_3d", program<formulas::heat_periodic_3d>},
      {"maxwell_3d", program<formulas::maxwell_3d>},
      {"lattice_gas", program<formulas::lattice_gas>},
      {"substitution", program<formulas::substitution>},
      {"many_arrays", program<formulas::many_arrays>},
      {"shallow_water", program<formulas::shallow_water>},
      {"elastic_wave", program<formulas::elastic_wave>},
      {"lid_cavity", program<formulas::lid_cavity>},
      {"multigrid", program<formulas::multigrid>},
      {"game_of_life", program<formulas::game_of_life>},
      {"burgers", program<formulas::burgers>},
      {"diffusion_3d", program<formulas::diffusion_3d>},
      {"image_diffusion", program<formulas::image_diffusion>},
      {"cahn_hilliard", program<formulas::cahn_hilliard>},
      {"fdtd_2d", program<formulas::fdtd_2d>},
  };
}

}  // namespace bench
