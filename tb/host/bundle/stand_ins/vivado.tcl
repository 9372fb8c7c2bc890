# Stands in for the Vivado commands that a bundle's build.tcl may use, and prints each call as its
# words with tabs between. Any other command is an error.
#
#   tclsh vivado.tcl build.tcl SLACK BOARD_FILES
#
# BOARD_FILES says where those are: "installed" with no store, in the "store", or "nowhere".

lassign $argv script found_slack board_files
set repositories {{my boards}}

proc record {name args} { puts [join [list $name {*}$args] \t] }

foreach name {
  apply_bd_automation assign_bd_address connect_bd_intf_net connect_bd_net create_bd_cell
  create_bd_design create_bd_port make_wrapper save_bd_design set_property update_compile_order
  validate_bd_design wait_on_run
  create_clock set_false_path set_input_delay set_max_delay
} { interp alias {} $name {} record $name }

foreach kind {bd_addr_segs bd_addr_spaces bd_cells bd_intf_pins bd_pins bd_ports clocks files ports runs} {
  proc get_$kind {name} "return \"$kind:\$name\""
}
proc current_project {} { return project }
proc current_fileset {} { return sources }
proc get_property {name object} {
  dict get [list PROGRESS 100% STATS.WNS $::found_slack STATS.WHS 0 LOCAL_ROOT_DIR {the store}] $name
}
proc write_hw_platform {args} { close [open [lindex $args end] w] }

if {$board_files ne "installed"} {
  namespace eval xhub { proc get_xstores {name} { return $name } }
}
proc get_param {name} { return $::repositories }
proc set_param {name value} { set ::repositories $value }
proc get_board_parts {args} {
  set in_store [expr {$::board_files eq "store" && $::repositories eq {{my boards} {the store}}}]
  if {$in_store || $::board_files eq "installed"} { return [lindex $args end] }
}

proc create_project {name folder args} { set ::project_folder $folder }

# As in Vivado, the last argument is a list.
proc add_files {args} {
  foreach path [lindex $args end] {
    if {![file isfile $path]} { error "no file $path" }
    record add_files [file tail $path]
    if {[file extension $path] eq ".xdc"} { source $path }
  }
}

proc launch_runs {args} {
  foreach product {
    goldgate.runs/impl_1/system_wrapper.bit
    goldgate.gen/sources_1/bd/system/hw_handoff/system.hwh
  } {
    set path [file join $::project_folder $product]
    file mkdir [file dirname $path]
    close [open $path w]
  }
}

source $script
