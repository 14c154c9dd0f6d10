! checkpoint.c, in Fortran.
module alerts
  use, intrinsic :: iso_c_binding
  implicit none
contains
  subroutine on_detection(device, kernel, record, user) bind(c)
    integer(c_int), value :: device
    character(kind=c_char), intent(in) :: kernel(*), record(*)
    type(c_ptr), value :: user
    integer :: length
    length = 0
    do while (kernel(length + 1) /= c_null_char)
      length = length + 1
    end do
    print '(a, i0, *(a))', 'device ', device, ' failed in ', kernel(1:length)
  end subroutine
end module

program checkpoint
  use alerts
  use sdcopt
  implicit none
  interface
    subroutine advance(steps) bind(c, name='heatAdvance')
      import
      integer(c_int), value :: steps
    end subroutine
    subroutine save_state() bind(c, name='heatSave')
    end subroutine
    subroutine restore_state() bind(c, name='heatRestore')
    end subroutine
    integer(c_int) function checksum() bind(c, name='heatChecksum')
      import
    end function
  end interface
  integer, parameter :: steps = 50, interval = 10, most_tries = 3
  integer :: done = 0, tries = 0
  integer(c_long_long) :: before
  procedure(sdcopt_callback), pointer :: callback

  callback => on_detection
  call sdcopt_set_continue(1)
  call sdcopt_set_callback(c_funloc(callback), c_null_ptr)
  call restore_state()
  do while (done < steps)
    before = sdcopt_detected()
    call advance(interval)
    tries = tries + 1
    if (sdcopt_detected() == before) then
      call save_state()
      done = done + interval
      tries = 0
    else if (tries < most_tries) then
      print '(a, i0)', 'redoing from step ', done
      call restore_state()
    else
      print '(a)', 'giving up on this GPU'
      stop 86
    end if
  end do
  print '(a, i0)', 'checksum ', checksum()
end program
