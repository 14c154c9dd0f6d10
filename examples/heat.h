/* A small simulation on the GPU, which knows nothing of sdcopt. */
#ifndef SDCOPT_EXAMPLES_HEAT_H
#define SDCOPT_EXAMPLES_HEAT_H

#ifdef __cplusplus
extern "C" {
#endif

/* Returns when the steps are done. */
void heatAdvance(int Steps);
/* Makes the present state the checkpoint. */
void heatSave(void);
/* Goes back to the checkpoint, which at first is the initial state. */
void heatRestore(void);
/* Of the checkpoint's bits. */
int heatChecksum(void);

#ifdef __cplusplus
}
#endif

#endif
