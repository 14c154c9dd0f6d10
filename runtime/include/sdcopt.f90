! The functions of sdcopt.h, which describes them, for Fortran 2003. Compile this
! file with your own compiler.
module sdcopt
  use, intrinsic :: iso_c_binding
  implicit none
  private
  public :: sdcopt_detected, sdcopt_detected_on, sdcopt_set_continue, &
            sdcopt_callback, sdcopt_set_callback, sdcopt_set_budget

  abstract interface
    ! Each text ends with c_null_char.
    subroutine sdcopt_callback(device, kernel, record, user) bind(c)
      import
      integer(c_int), value :: device
      character(kind=c_char), intent(in) :: kernel(*), record(*)
      type(c_ptr), value :: user
    end subroutine
  end interface

  interface
    integer(c_long_long) function sdcopt_detected() bind(c)
      import
    end function

    integer(c_long_long) function sdcopt_detected_on(device) bind(c)
      import
      integer(c_int), value :: device
    end function

    subroutine sdcopt_set_continue(go_on) bind(c)
      import
      integer(c_int), value :: go_on
    end subroutine

    ! Takes c_funloc of an sdcopt_callback, or c_null_funptr.
    subroutine sdcopt_set_callback(callback, user) bind(c)
      import
      type(c_funptr), value :: callback
      type(c_ptr), value :: user
    end subroutine

    ! The text ends with c_null_char.
    integer(c_int) function sdcopt_set_budget(budget) bind(c)
      import
      character(kind=c_char), intent(in) :: budget(*)
    end function
  end interface
end module
