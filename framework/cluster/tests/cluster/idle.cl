kernel void idle(global uint *result) {}
