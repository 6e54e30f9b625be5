/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PL_BASE_VERSION_H
#define PL_BASE_VERSION_H

#define PERFLEDGER_VERSION "0.1.0"

#endif
